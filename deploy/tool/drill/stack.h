/* A private copy of deploy/compose.yaml, with a name and a subnet of its own. Failures are complained of. */
#pragma once

#include "deploy/tool/drill/program.h"
#include "deploy/tool/path.h"

enum { STACK_NODES = 3, STACK_SENTINELS = 3 };

#define STACK_GROUP "lapse"
#define STACK_NODE_PORT "6379"
#define STACK_SENTINEL_PORT "26379"
#define STACK_SKEW_FILE "/tmp/skew"

/* The start of a command that runs redis-cli, or lapse, inside the stack's network. */
#define STACK_CLIENT(stack) "docker", "exec", "--interactive", (stack)->client, "stack"

struct container {
    char service[24], id[16], ip[32];
};

struct stack {
    const char *given_file; /* NULL for the Compose file that came with this program. */
    struct path compose_file;
    const char *image;
    bool runs_redis; /* In place of lapse. */
    bool has_skew;   /* The nodes' wall clocks can be set. */
    bool has_plugin; /* `docker compose`, as against `docker-compose`. */
    char name[32];   /* Empty until something may have been made. */
    char label[64];  /* On all that was made. */
    char client[48]; /* A container that no fault touches. */
    struct container nodes[STACK_NODES], sentinels[STACK_SENTINELS];
};

/* The caller sets given_file, runs_redis and has_skew. Even after a failure, it calls stack_remove(). */
bool stack_start(struct stack *stack);
bool stack_remove(const struct stack *stack);
/* Leaves it running. Prints how to reach it, and how to remove it. */
void stack_keep(const struct stack *stack);
