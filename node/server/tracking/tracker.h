/* One client's CLIENT TRACKING, and how its invalidations reach it. */
#pragma once

#include "node/server/client.h"

enum { TRACKER_MAX_PREFIXES = 1024 };

enum tracking_mode { TRACK_ALL_READS, TRACK_OPT_IN, TRACK_OPT_OUT, TRACK_PREFIXES };

struct tracker_options {
    enum tracking_mode mode;
    bool no_loop;
    struct client *redirect; /* Or NULL. */
    struct buffer prefixes;  /* Of struct bytes, borrowed. */
};

struct tracker {
    uint64_t serial; /* Never used again, so tables may go on naming a tracker that has gone. */
    struct client *client;
    struct tracked_keys *keys; /* Its loop's. */
    enum tracking_mode mode;
    bool no_loop;
    bool has_opted;          /* CLIENT CACHING has made an exception of the next command. */
    bool is_redirect_broken; /* An invalidation has been lost. */
    uint64_t redirect_id;    /* Or 0. */
    struct client *redirect; /* NULL too once that client has gone. */
    struct buffer prefixes;  /* Of struct enrolment *. */
};

/* A message for any number of trackers, encoded when the first needs it. */
struct invalidation {
    const struct bytes *names; /* Borrowed. NULL stands for all keys. */
    size_t count;
    struct push *direct, *redirected;
};

/* Under the exclusive lock, or on the tracker's own loop under the shared one. */
void tracker_send(struct tracker *tracker, struct invalidation *invalidation);
void invalidation_release(struct invalidation *invalidation);

/* Whether a read of the key by its next command may end up in the client's cache. */
bool tracker_caches(const struct tracker *tracker, struct bytes name);
/* Call after each command, run or refused. The command is NULL if it was unknown. */
void tracker_end_command(struct tracker *tracker, const struct command *command);

static inline size_t tracker_prefix_count(const struct tracker *tracker) {
    return BUFFER_COUNT(&tracker->prefixes, struct enrolment *);
}

struct bytes tracker_prefix(const struct tracker *tracker, size_t index);
