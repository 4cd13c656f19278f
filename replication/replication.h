/* One node's part in a group: its role, its log, its links and the group's time.
 *
 * Links live on one event loop, the home loop. The host has a readers-writer lock around its data, and that
 * lock also guards the role, the clock and the end of the log. Each function says what it needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "replication/tls.h"

struct event_base;
struct replication;

/* Changes as the host encodes them. A payload is applied whole, and is never looked into here. */
struct payload {
    const void *data;
    size_t size;
};

enum snapshot_progress {
    SNAPSHOT_CONTINUES,
    SNAPSHOT_COMPLETE, /* The pieces so far add up to the data as it is now, at the end of the log. */
    SNAPSHOT_FAILED,   /* It was read too slowly to keep up with the writes, or the data was replaced. */
};

enum replication_severity { REPLICATION_NOTICE, REPLICATION_WARNING };

/* Another server's snapshot, for the host to read. A callback that returns false ends the import. */
struct import_request {
    const char *path;
    void *context;
    bool (*on_progress)(void *context, uint64_t read_bytes);
    bool (*keep_piece)(void *context, struct payload piece); /* Takes a full copy of the result. */
    void (*refuse)(void *context, const char *reason);       /* If the file is at fault. */
};

/* What replication needs from the node. All is called on the home loop, on a thread of the disk, or from
 * within a call to this module. "Locked" callbacks are called between lock and unlock. A returned text says
 * what went wrong, and NULL that nothing did. */
struct replication_host {
    void *context;
    void (*lock)(void *context); /* Exclusively. */
    void (*unlock)(void *context);

    /* Locked. Whether a peer may replicate as the user, which is empty for the default one. The digest is the
     * SHA-256 of its password, or NULL. */
    bool (*admits)(void *context, const char *user, const unsigned char *password_digest);
    bool (*holds_data)(void *context);                           /* Locked. */
    const char *(*apply)(void *context, struct payload payload); /* Locked. */

    /* Sending a full copy; all locked. The pieces carry the writes made meanwhile, of which
     * max_waiting_bytes may wait to be read, or more after a failure. A read is brief, and its piece is valid
     * until the next one. */
    void *(*snapshot_open)(void *context, size_t max_waiting_bytes);
    enum snapshot_progress (*snapshot_read)(void *context, void *snapshot, struct payload *piece);
    void (*snapshot_close)(void *context, void *snapshot);

    /* Receiving one, beside the data that is being served. It ends in copy_adopt or copy_discard. */
    void *(*copy_open)(void *context, uint64_t group_time_us);
    const char *(*copy_load)(void *context, void *copy, struct payload piece);
    bool (*copy_import)(void *context, void *copy, const struct import_request *request);
    void (*copy_adopt)(void *context, void *copy); /* Locked. */
    void (*copy_discard)(void *context, void *copy);

    /* From any thread, locked or not: this node, a replica or the disk has more of the log, or a snapshot has
     * ended. */
    void (*progressed)(void *context);
    /* Locked: the role, the primary or group_service() has changed. */
    void (*service_changed)(void *context);
    /* From any thread, unlocked: the folder's data has been adopted, or, with a problem, the node must stop.
     */
    void (*loaded)(void *context, const char *problem);
    /* Asks, from any thread, that replication_attend() be called soon. */
    void (*wake)(void *context);
    void (*report)(void *context, enum replication_severity severity, const char *message);
};

/* What a primary asks of its replicas before it takes or acknowledges a write. */
struct write_policy {
    size_t ack_count; /* replica-acks. More than there are members means all. */
    uint64_t ack_timeout_ms;
    size_t min_good_count; /* min-replicas-to-write */
    uint64_t max_lag_s;    /* min-replicas-max-lag; 0 turns both off. */
};

/* All is copied, except tls, which must outlive the replication. An empty text means none. */
struct replication_settings {
    struct tls *tls;             /* NULL without certificates: there can then be no link. */
    const char *peer_name;       /* tls-peer-name */
    const char *user, *password; /* What it gives the nodes that it dials. */
    const char *announced_host;  /* replica-announce-ip */
    uint16_t announced_port;
    uint32_t database_count; /* Only compared: a replica with fewer could not apply every payload. */
    struct write_policy policy;
    size_t backlog_bytes;
    uint64_t max_staleness_ms; /* replica-max-staleness-ms, which sets how often to ping. 0 for none. */
    unsigned timeout_s;        /* repl-timeout: for a link that is silent, not for one that is slow. */
};

/* Starts as the primary of a new history. The caller owns the result. Both on the home loop, unlocked. */
struct replication *replication_create(struct event_base *home, const struct replication_host *host,
                                       const struct replication_settings *settings);
void replication_destroy(struct replication *replication);

/* On the home loop, unlocked. */

/* Takes over a peer's socket and stream, whose handshake is done. */
void replication_accept(struct replication *replication, int socket, struct tls_stream *stream);
/* Sends what was appended, and carries out what other threads have asked for. */
void replication_attend(struct replication *replication);
/* Only the sending, for a caller that cannot have roles change or links end meanwhile. */
void replication_send_log(struct replication *replication);

/* On any thread, with the lock held exclusively. */

void replication_configure(struct replication *replication, const struct replication_settings *settings);
/* Becomes a replica at once, and lets the next link replace the data whatever its history. Returns false if
 * that primary is being followed already and nothing stands in the way. Needs certificates. */
bool replication_follow(struct replication *replication, const char *host, uint16_t port);
/* Makes a replica take over its group: see group/takeover.h. The service is deferred until that is done. */
void replication_take_over(struct replication *replication);
/* Leaves the group, and becomes the primary of a new history with the data that it has. */
void replication_detach(struct replication *replication);
/* Copies the payload to the end of a logging primary's log. */
void replication_append(struct replication *replication, struct payload payload);
/* Close the links to replicas, or the one to the primary, and return how many there were. */
size_t replication_drop_replicas(struct replication *replication);
size_t replication_drop_primary(struct replication *replication);
void replication_reset_statistics(struct replication *replication);

/* On any thread, with the lock held in either way. */

/* False while it is still taking over. */
bool replication_is_primary(const struct replication *replication);
/* False until the node first has a log on disk, a replica or a primary: before that a log would have no
 * reader. */
bool replication_is_logging(const struct replication *replication);
/* The end of the log, in bytes since its history began. */
uint64_t replication_offset(const struct replication *replication);
/* Group time. It never runs backwards within a history. */
uint64_t replication_now_us(const struct replication *replication);
/* How many replicas have acknowledged the log up to the offset. */
size_t replication_count_acknowledged(struct replication *replication, uint64_t offset);
/* A client waits for replicas, so they are to acknowledge at once until the next replication_configure(). */
void replication_expect_waiting(struct replication *replication);
