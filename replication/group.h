/* What a host asks of the group: whether it may serve, whether a write is safe, and changes of primary.
 * "The lock" is the host's, as in replication.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct replication;

enum service {
    SERVICE_FULL,
    SERVICE_READ_ONLY,         /* A replica. */
    SERVICE_DEFERRED,          /* Taking over: reads and writes wait. */
    SERVICE_DEFERS_WRITES,     /* Handing over. */
    SERVICE_UNCONFIRMED,       /* Too few members confirm. Writes are refused, and writers sent away. */
    SERVICE_SHORT_OF_REPLICAS, /* min-replicas-to-write is not met. Writes are refused. */
};

enum fate { FATE_PENDING, FATE_SAFE, FATE_UNKNOWN };

enum handover_phase { HANDOVER_NONE, HANDOVER_AWAITS_SYNC, HANDOVER_IN_PROGRESS };

/* On any thread, without the lock. host.progressed or host.service_changed is called when an answer changes.
 */

/* How much of the log needs no more confirmation. UINT64_MAX while none is awaited, as on a replica. Never 0,
 * so 1 can stand for what needs none. */
uint64_t group_confirmed_offset(const struct replication *replication);
/* Of the writes up to an offset, made in the given reign. Safe means on disk and confirmed, as far as the
 * settings ask. Unknown means that waiting is over: they may or may not outlast this node. */
enum fate group_fate(struct replication *replication, uint64_t reign, uint64_t offset);

/* With the lock held in either way. */

enum service group_service(const struct replication *replication);
uint64_t group_reign(const struct replication *replication);
/* On a new primary, any key may have been written up to this offset without being confirmed. Or 0. */
uint64_t group_inherited_offset(const struct replication *replication);
enum handover_phase group_handover_phase(const struct replication *replication);
/* Whether every replica that is online has the whole log. */
bool group_is_caught_up(const struct replication *replication);

/* With the lock held exclusively, on a primary. The first also while a takeover is SERVICE_UNCONFIRMED. */

/* Drops the member at that address, or with a NULL host all that are away. Returns how many went.
 * One that is still heard from would only join again, and stays. */
size_t group_forget(struct replication *replication, const char *host, uint16_t port);

struct handover_order {
    const char *host; /* NULL for the first replica to catch up. */
    uint16_t port;
    uint64_t timeout_ms; /* 0 for none. */
    bool is_forced;      /* At the timeout, the replica is told to take over though it is behind. */
};

enum handover_start {
    HANDOVER_STARTED,
    HANDOVER_HAS_NO_REPLICA,
    HANDOVER_HEIR_UNKNOWN,
    HANDOVER_HEIR_NOT_ONLINE
};

/* No handover may be under way. */
enum handover_start group_hand_over(struct replication *replication, const struct handover_order *order);
void group_abort_handover(struct replication *replication);
