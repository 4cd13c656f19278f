/* The upper end of the link to one replica. It is an offset into the log and one batch of output, so a slow
 * replica costs no more than a fast one. It lives on the home loop, and destroys itself when its link ends.
 */
#pragma once

#include "replication/freshness.h"
#include "replication/state.h"

enum feed_phase {
    FEED_AWAITING_HELLO,
    FEED_OWING_ANSWER,
    FEED_ANSWERED_FENCE,
    FEED_SENDING_SNAPSHOT,
    FEED_SENDING_LOG
};

struct feed {
    /* Written under the host's lock, for any thread to read. */
    TAILQ_ENTRY(feed) entry;
    struct link *link;
    struct id node_id;
    struct address address, own_address; /* Where the replica listens, and this node as it sees it. */
    bool is_admitted;
    enum feed_phase phase; /* Needs the lock only once it is admitted. */
    atomic_bool is_dismissed;

    /* Written by the home thread, for any thread to read. */
    atomic_bool has_acknowledged; /* Only then does the replica have our data. */
    atomic_bool keeps_log;
    _Atomic uint64_t acknowledged_offset, synced_offset;
    _Atomic uint64_t needed_offset; /* It may yet ask for the log from here on. */
    _Atomic uint64_t fresh_us;      /* It has acknowledged all that we logged before this, unless it is 0. */
    _Atomic int64_t clock_offset_ms;

    /* The home thread's. */
    struct replication *replication;
    struct hello hello;
    uint64_t hello_us;        /* When it arrived. */
    bool has_deposed;         /* Its fence has ended this node's reign. */
    uint64_t next_offset;     /* To be sent, once the phase is FEED_SENDING_LOG. */
    uint64_t seen_end_offset; /* The end of the log in this feed's last turn. */
    struct fetch *fetch;      /* Of the bytes at next_offset, if the backlog lacks them. */
    uint64_t fetched_offset;  /* The end of what it has been sent from segments. */
    bool owes_pong, owes_handover;
    struct pong pong;
    uint32_t ping_period_ms; /* 0 for the usual. */
    struct freshness freshness;
    void *snapshot;
    struct payload piece; /* What is left of it to send. */
    bool is_last_piece;
};

/* All on the home loop, unlocked. */

/* Takes over the socket and the stream. */
void feed_open(struct replication *replication, int socket, struct tls_stream *stream);
/* Sends what there is to send. It may destroy this feed, but no other. */
void feed_attend(struct feed *feed);
void feed_destroy(struct feed *feed);

/* Whether it is one of this node's replicas. On any thread, with the lock held in either way. */
static inline bool feed_is_current(const struct feed *feed) {
    return feed->is_admitted && !feed->is_dismissed;
}

/* These two likewise. */

/* The current feed of that node, or NULL. */
struct feed *feed_of(const struct replication *replication, struct id node_id);
/* Whether there is a feed, and its replica has been heard from in the last second. */
bool feed_is_lively(const struct feed *feed);
