#include "replication/group/members.h"

#include <stdio.h>
#include <strings.h>

struct address address_of(const char *host, uint16_t port) {
    struct address address = {.port = port};
    snprintf(address.host, sizeof address.host, "%s", host);
    return address;
}

bool address_equals(const struct address *a, const struct address *b) {
    return a->port == b->port && strcasecmp(a->host, b->host) == 0;
}

const struct member *members_find(const struct members *members, struct id id) {
    for (size_t i = 0; i < members->count; i++)
        if (id_equals(members->list[i].id, id))
            return &members->list[i];
    return NULL;
}

bool members_remove(struct members *members, struct id id) {
    const struct member *member = members_find(members, id);
    if (member == NULL)
        return false;
    size_t index = (size_t)(member - members->list);
    memmove(&members->list[index], member + 1, (--members->count - index) * sizeof *member);
    return true;
}

bool members_put(struct members *members, const struct member *member) {
    const struct member *known = members_find(members, member->id);
    if (known != NULL && address_equals(&known->address, &member->address))
        return false;
    members_remove(members, member->id);
    if (members->count == MAX_MEMBERS)
        return false;
    members->list[members->count++] = *member;
    return true;
}
