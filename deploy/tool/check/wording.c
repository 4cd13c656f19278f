#include "deploy/tool/check/wording.h"

#include <inttypes.h>

#include "deploy/tool/check/keys.h"

static const struct {
    const char *name, *title;
} anomalies[ANOMALY_KINDS] = {
    [SERVED_LATE] = {"served_late", "Served after its deadline"},
    [GONE_EARLY] = {"gone_early", "Gone before its deadline"},
    [CAME_BACK] = {"came_back", "Expired, and came back"},
    [REPLICA_DELETED] = {"replica_deleted", "Deleted by a replica itself"},
    [NODES_DIFFER] = {"nodes_differ", "Nodes differ after the same writes"},
    [WRITE_LOST] = {"write_lost", "Acknowledged write lost"},
    [EVENT_MISSING] = {"event_missing", "Missing expired event"},
    [EVENT_DOUBLED] = {"event_doubled", "Doubled expired event"},
};

const char *anomaly_name(enum anomaly_kind kind) {
    return anomalies[kind].name;
}

const char *anomaly_title(enum anomaly_kind kind) {
    return anomalies[kind].title;
}

const char *role_name(enum role role) {
    static const char *const names[ROLE_COUNT] = {"unreachable", "primary", "replica", "unlinked"};
    return names[role];
}

const char *mark_name(enum mark_kind kind) {
    static const char *const names[] = {[MARK_NOTE] = "note", [MARK_FAULT] = "fault", [MARK_HEAL] = "heal"};
    return names[kind];
}

struct phrase phrase_request(const struct history *history, const struct operation *operation) {
    struct key_name key = key_name(history, operation->key);
    switch ((enum operation_kind)operation->kind) {
    case OP_CREATE:
    case OP_OVERWRITE:
        return phrase_of("SET %s %" PRIu32 "%s PX %" PRId64, key.text, operation->batch,
                         operation->kind == OP_OVERWRITE ? " XX" : "", operation->number);
    case OP_RENEW:
        return phrase_of("PEXPIRE %s %" PRId64, key.text, operation->number);
    case OP_PERSIST:
        return phrase_of("PERSIST %s", key.text);
    case OP_READ_DEADLINE:
        return phrase_of("PEXPIRETIME %s", key.text);
    case OP_EXPIRED_EVENT:
        return phrase_of("(event) %s", key.text);
    default:
        return phrase_of("MGET %s", key.text);
    }
}

struct phrase phrase_reply(const struct operation *operation) {
    bool is_yes = operation->outcome == OUTCOME_YES;
    if (operation->kind == OP_EXPIRED_EVENT)
        return phrase_of("expired");
    if (operation->kind == OP_READ_DEADLINE)
        return phrase_of("%" PRId64, operation->number);
    if (operation_is_write(operation)) {
        bool is_set = operation->kind == OP_CREATE || operation->kind == OP_OVERWRITE;
        const char *reply = is_set ? is_yes ? "OK" : "nil" : is_yes ? "1" : "0";
        return phrase_of("%s, in batch %" PRIu32, operation->outcome == OUTCOME_UNKNOWN ? "no reply" : reply,
                         operation->batch);
    }
    struct phrase value = !is_yes                 ? phrase_of("nil")
                          : operation->number < 0 ? phrase_of("a foreign value")
                                                  : phrase_of("\"%" PRId64 "\"", operation->number);
    const char *when = operation->kind == OP_FINAL_READ ? " at the end" : "";
    if (operation->batch == 0)
        return phrase_of("%s%s, with no batch of that term", value.text, when);
    return phrase_of("%s%s, as of batch %" PRIu32, value.text, when, operation->batch);
}

struct phrase phrase_duration(int64_t duration_us) {
    if (duration_us >= 1000000)
        return phrase_of("%.2f s", in_seconds(duration_us));
    return phrase_of("%.*f ms", duration_us > 0 && duration_us < 10000, in_ms(duration_us));
}

struct phrase phrase_lag(const struct histogram *lag_us) {
    if (lag_us->count == 0)
        return phrase_of("not measured");
    return phrase_of("median %s, p99 %s, worst %s",
                     phrase_duration((int64_t)histogram_percentile(lag_us, 50)).text,
                     phrase_duration((int64_t)histogram_percentile(lag_us, 99)).text,
                     phrase_duration((int64_t)lag_us->max).text);
}

struct phrase phrase_verdict(const struct verdict *verdict) {
    uint64_t count = verdict_anomaly_count(verdict);
    return count == 0 ? phrase_of("No anomalies")
                      : phrase_of("%" PRIu64 " %s", count, count == 1 ? "anomaly" : "anomalies");
}

enum role final_role(const struct history *history, size_t node) {
    enum role role = ROLE_UNREACHABLE;
    FOR_EACH (const struct role_change, change, &history->role_changes)
        if (change->node == node)
            role = change->role;
    return role;
}
