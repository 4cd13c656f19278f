/* A group's nodes: its primary, and the replicas that have caught up once. No I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "replication/id.h"

enum { HOST_BYTES = 256, MAX_MEMBERS = 32 };

struct address {
    char host[HOST_BYTES];
    uint16_t port;
};

struct member {
    struct id id;
    struct address address;
};

struct members {
    uint64_t version; /* The offset of the record that holds this list. */
    size_t count;
    struct member list[MAX_MEMBERS];
};

struct address address_of(const char *host, uint16_t port);
bool address_equals(const struct address *a, const struct address *b);

/* Returns NULL if there is none. */
const struct member *members_find(const struct members *members, struct id id);

/* Both return whether anything changed. The first adds a member, unless the list is full, or moves it. */
bool members_put(struct members *members, const struct member *member);
bool members_remove(struct members *members, struct id id);
