/* Which clients have enrolled under which names, such as channels or keys. Each step takes constant time,
 * however many names a client has and however many clients a name has. Takes no lock. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

#include "node/base/hasher.h"

struct client;
struct roster;

/* A name and its clients. It lasts as long as it has one. */
struct topic {
    struct bytes name;
    TAILQ_HEAD(, enrolment) enrolments; /* The oldest first. */
    size_t client_count;
    uint64_t version; /* For the roster's owner to count with. Starts at 0. */
    struct roster *roster;
    TAILQ_ENTRY(topic) in_roster;
};

/* One client under one name. */
struct enrolment {
    struct topic *topic;
    struct client *client;
    TAILQ_ENTRY(enrolment) in_topic;
};

/* The caller owns the result. It borrows the hasher. */
struct roster *roster_create(const struct hasher *hasher);
/* Every client must have withdrawn. */
void roster_destroy(struct roster *roster);

/* Copies the name. Returns NULL if the client has enrolled under it already. The enrolment is the start of
 * size zeroed bytes, so that the caller can keep more with it, and lasts until it is withdrawn. */
struct enrolment *roster_enrol(struct roster *roster, struct bytes name, struct client *client, size_t size);
void roster_withdraw(struct enrolment *enrolment);

/* The rest changes nothing. Results are borrowed, and NULL if there is none. */

struct topic *roster_find(const struct roster *roster, struct bytes name);
struct enrolment *roster_find_enrolment(const struct roster *roster, struct bytes name,
                                        struct client *client);
size_t roster_count(const struct roster *roster);
struct topic *roster_first(const struct roster *roster);

static inline struct topic *roster_next(const struct topic *topic) {
    return TAILQ_NEXT(topic, in_roster);
}
