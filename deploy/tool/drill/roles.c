#include "deploy/tool/drill/roles.h"

#include "deploy/tool/clock.h"
#include "deploy/tool/complain.h"
#include "deploy/tool/info.h"

/* A Sentinel that was starved of CPU does nothing for 30 s. */
enum { PATIENCE_SECONDS = 60, POLL_MS = 250, NOBODY = -1 };

struct question {
    const struct stack *stack;
    int primary;
    const char *database;
    struct buffer reply;
};

/* Empty if it does not answer. Valid until the next question. */
static struct bytes ask(struct question *question, const struct container *server, const char *port,
                        const char *section) {
    bool has_answered = program_try(
        WORDS(STACK_CLIENT(question->stack), "cli", "-e", "-h", server->ip, "-p", port, "INFO", section),
        &question->reply);
    return has_answered ? buffer_bytes(&question->reply) : BYTES("");
}

static int named_primary(struct question *question, int sentinel) {
    const struct stack *stack = question->stack;
    struct bytes group =
        info_field(ask(question, &stack->sentinels[sentinel], STACK_SENTINEL_PORT, "sentinel"), "master0");
    if (!bytes_is_word(info_part(group, "status"), "ok") ||
        !bytes_is_word(info_part(group, "sentinels"), "3"))
        return NOBODY;
    struct bytes address = info_part(group, "address");
    for (int i = 0; i < STACK_NODES; i++)
        if (memmem(address.data, address.size, stack->nodes[i].ip, strlen(stack->nodes[i].ip)) != NULL)
            return i;
    return NOBODY;
}

static bool plays_its_role(struct question *question, int node) {
    const struct container *nodes = question->stack->nodes;
    struct bytes info = ask(question, &nodes[node], STACK_NODE_PORT, "replication");
    if (node == question->primary)
        return info_is_primary(info);
    return bytes_is_word(info_field(info, "master_host"), nodes[question->primary].ip) &&
           info_is_linked(info);
}

static bool is_whole(struct question *question) {
    question->primary = named_primary(question, 0);
    bool is_agreed = question->primary != NOBODY;
    for (int i = 0; is_agreed && i < STACK_NODES; i++)
        is_agreed = plays_its_role(question, i);
    for (int i = 1; is_agreed && i < STACK_SENTINELS; i++)
        is_agreed = named_primary(question, i) == question->primary;
    return is_agreed;
}

static bool has_failed_over(struct question *question) {
    int primary = named_primary(question, 0);
    return primary != NOBODY && primary != question->primary;
}

static bool begins_failover(struct question *question) {
    const struct stack *stack = question->stack;
    return program_try(WORDS(STACK_CLIENT(stack), "cli", "-e", "-h", stack->sentinels[0].ip, "-p",
                             STACK_SENTINEL_PORT, "SENTINEL", "FAILOVER", STACK_GROUP),
                       NULL);
}

static bool is_empty(struct question *question) {
    for (int i = 0; i < STACK_NODES; i++) {
        struct bytes info = ask(question, &question->stack->nodes[i], STACK_NODE_PORT, "keyspace");
        if (info.size == 0 || info_field(info, question->database).size > 0)
            return false;
    }
    return true;
}

static bool await(struct question *question, bool (*holds)(struct question *), const char *what) {
    int64_t deadline_us = monotonic_us() + PATIENCE_SECONDS * US_PER_SECOND;
    bool does_hold = holds(question);
    while (!does_hold && monotonic_us() < deadline_us && pause_ms(POLL_MS))
        does_hold = holds(question);
    buffer_release(&question->reply);
    if (is_asked_to_stop())
        return false;
    return does_hold || complain("waited %d s in vain for %s; --keep leaves the containers and their logs",
                                 PATIENCE_SECONDS, what);
}

bool roles_await_whole_group(const struct stack *stack, int *primary) {
    struct question question = {.stack = stack};
    bool is_done = await(&question, is_whole, "a primary with two replicas that all Sentinels agree on");
    *primary = question.primary;
    return is_done;
}

bool roles_await_failover(const struct stack *stack, int old_primary) {
    return await(&(struct question){.stack = stack, .primary = old_primary}, has_failed_over, "a failover");
}

bool roles_ask_for_failover(const struct stack *stack) {
    return await(&(struct question){.stack = stack}, begins_failover, "Sentinel to accept SENTINEL FAILOVER");
}

bool roles_await_empty(const struct stack *stack, const char *database) {
    return await(&(struct question){.stack = stack, .database = database}, is_empty,
                 "the expired keys to leave every node");
}
