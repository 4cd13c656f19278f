#include "replication/admission.h"

#include <inttypes.h>
#include <openssl/sha.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct password password_of(const char *text) {
    struct password password = {.is_set = text[0] != '\0'};
    SHA256((const unsigned char *)text, strlen(text), password.digest);
    return password;
}

__attribute__((format(printf, 2, 3))) static struct admission answer(enum sync_verdict verdict,
                                                                     const char *format, ...) {
    struct admission admission = {.verdict = verdict};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(admission.reason, sizeof admission.reason, format, arguments);
    va_end(arguments);
    return admission;
}

static struct admission compare_logs(const struct admitter *self, const struct sync_request *request) {
    enum sync_verdict verdict = history_judge(self->history, self->log, request);
    switch (verdict) {
    case SYNC_REFUSE:
        return answer(verdict, "the replica holds data of a different history, and keeps it: the primary may "
                               "have restarted empty (hint: on the replica, REPLICAOF NO ONE makes that data "
                               "the primary's, and REPLICAOF with this primary's address discards it)");
    case SYNC_FULL_UNRELATED:
        return answer(verdict, "it has no part of this log");
    case SYNC_FULL_DIVERGED:
        return answer(verdict, "its log, which ends at offset %" PRIu64 ", has writes that this one lacks",
                      request->position.offset);
    case SYNC_FULL_TOO_OLD:
        return answer(verdict, "it is %" PRIu64 " bytes behind the backlog (hint: raise repl-backlog-size)",
                      self->log.start - request->position.offset);
    default:
        return (struct admission){.verdict = verdict};
    }
}

struct admission admission_authenticate(const struct admitter *self, const struct hello *hello,
                                        bool has_permission) {
    if (hello->version != LINK_VERSION)
        return answer(SYNC_REFUSE,
                      "the replica speaks link version %" PRIu32 " and the primary version %d (hint: run the "
                      "same release of lapse on both)",
                      hello->version, LINK_VERSION);
    if (id_equals(hello->node_id, self->node_id))
        return answer(SYNC_REFUSE, "this node was told to follow itself (hint: give REPLICAOF another node's "
                                   "address, or NO ONE)");
    if (!has_permission && !hello->password.is_set)
        return answer(SYNC_REFUSE, "the primary needs a password (hint: set the replica's masterauth to the "
                                   "primary's requirepass, or masteruser to a user that may run psync)");
    if (!has_permission)
        return answer(SYNC_REFUSE, "the password is wrong, or the user is off or may not run psync (hint: "
                                   "check the replica's masterauth and masteruser)");
    return (struct admission){.verdict = SYNC_RESUME};
}

static bool outranks(const struct hello *hello, const struct admitter *self) {
    return id_equals(hello->history_id, self->history->id) &&
           ballot_compare(hello->promise, self->promise) > 0;
}

bool admission_is_abdication(const struct admitter *self, const struct hello *hello) {
    return self->standing == STANDS_AS_PRIMARY && hello->purpose == PURPOSE_FOLLOW && hello->is_ordered &&
           outranks(hello, self) && id_equals(hello->promise.node_id, hello->node_id);
}

static bool is_ahead(const struct hello *hello, const struct admitter *self) {
    struct position position = hello->request.position;
    return outranks(hello, self) ||
           (history_contains(self->history, position) && position.offset > self->log.end);
}

static struct admission decide_as_replica(const struct admitter *self, const struct hello *hello) {
    if (chain_contains(&self->chain, hello->node_id))
        return answer(SYNC_REFUSE,
                      "the nodes would follow each other in a cycle, with no primary (hint: give one of "
                      "them REPLICAOF with the primary's address, or NO ONE)");
    if (self->chain.count == CHAIN_MAX_NODES)
        return answer(SYNC_REFUSE,
                      "a chain may have at most %d nodes, the primary included (hint: follow one that is "
                      "nearer to the primary)",
                      CHAIN_MAX_NODES);
    if (self->link_phase == LINK_SYNCING)
        return answer(SYNC_REFUSE, "the node to follow is a replica in the middle of a full sync, and serves "
                                   "its own replicas after that");
    if (self->link_phase != LINK_UP)
        return answer(SYNC_REFUSE,
                      "the node to follow is a replica whose own link is down (hint: its INFO says why)");
    /* A full sync would take the caller back in time, or end before the epoch that it is told of. */
    if (is_ahead(hello, self) || self->log.end < history_latest(self->history)->start_offset)
        return answer(SYNC_REFUSE, "the node to follow is a replica that has yet to catch up");
    return compare_logs(self, &hello->request);
}

struct admission admission_decide(const struct admitter *self, const struct hello *hello) {
    if (hello->purpose == PURPOSE_FOLLOW && hello->database_count > 0 &&
        hello->database_count < self->database_count)
        return answer(SYNC_REFUSE,
                      "the replica has %" PRIu32 " databases and the primary %" PRIu32
                      " (hint: give all nodes the same \"databases\")",
                      hello->database_count, self->database_count);
    if (hello->purpose == PURPOSE_FETCH) {
        if (!id_equals(hello->history_id, self->history->id) ||
            ballot_compare(hello->promise, self->promise) != 0)
            return answer(SYNC_REFUSE, "the member has promised to follow another takeover");
    } else if (self->standing != STANDS_AS_PRIMARY) {
        return decide_as_replica(self, hello);
    } else if (outranks(hello, self)) {
        return answer(SYNC_REFUSE,
                      "the replica has promised epoch %" PRIu64
                      " to another node, and this primary leads only epoch %" PRIu64
                      " (hint: follow that node, or leave its group first with REPLICAOF NO ONE DETACH)",
                      hello->promise.term, self->promise.term);
    }
    return compare_logs(self, &hello->request);
}
