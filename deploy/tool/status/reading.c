#include "deploy/tool/status/reading.h"

#include "deploy/tool/escape.h"
#include "deploy/tool/info.h"

/* No real figure is larger, and sums of these cannot overflow. */
#define MAX_FIGURE (INT64_C(1) << 55)

enum { MAX_MENTIONS = 256 };

const char *node_state_name(enum node_state state) {
    static const char *const names[] = {
        [NODE_UNREACHABLE] = "unreachable", [NODE_LOADING] = "loading", [NODE_PRIMARY] = "primary",
        [NODE_TAKING_OVER] = "taking over", [NODE_REPLICA] = "replica", [NODE_SYNCING] = "syncing",
        [NODE_UNLINKED] = "unlinked"};
    return names[state];
}

static int64_t figure_in(struct bytes value, int64_t least, int64_t otherwise) {
    int64_t figure = info_integer(value, otherwise);
    return figure >= least && figure <= MAX_FIGURE ? figure : otherwise;
}

static int64_t count_of(struct bytes info, const char *name) {
    return figure_in(info_field(info, name), 0, 0);
}

static void copy_field(char *text, size_t room, struct bytes info, const char *name) {
    struct buffer shown = {0};
    escape_terminal(&shown, info_field(info, name));
    snprintf(text, room, "%s", shown.data);
    buffer_release(&shown);
}

static enum node_state state_in(struct bytes info) {
    if (count_of(info, "loading"))
        return NODE_LOADING;
    if (info_is_primary(info))
        return count_of(info, "takeover_in_progress") ? NODE_TAKING_OVER : NODE_PRIMARY;
    if (info_is_linked(info))
        return NODE_REPLICA;
    return count_of(info, "master_sync_in_progress") ? NODE_SYNCING : NODE_UNLINKED;
}

static void read_series(struct reading *reading, struct bytes info, const char *stem,
                        enum relation relation) {
    struct bytes field;
    for (int i = 0; i < MAX_MENTIONS && (field = info_nth(info, stem, i)).size > 0; i++) {
        struct mention mention = {.relation = relation,
                                  .lag_ms = figure_in(info_part(field, "lag_ms"), 0, UNKNOWN)};
        if (info_address(field, &mention.address))
            *BUFFER_PUSH(&reading->mentions, struct mention) = mention;
        reading->away_count += bytes_is_word(info_part(field, "state"), "away");
    }
}

static void read_replication(struct reading *reading, struct bytes info) {
    copy_field(reading->problem, sizeof reading->problem, info, "master_link_down_reason");
    copy_field(reading->epoch_id, sizeof reading->epoch_id, info, "master_replid");
    copy_field(reading->confirmation, sizeof reading->confirmation, info, "confirmation");
    reading->epoch = count_of(info, "epoch");
    reading->log_offset = count_of(info, "master_repl_offset");
    reading->member_count = count_of(info, "members");
    reading->unheard_count = count_of(info, "takeover_unheard_replicas");
    reading->lag_ms = figure_in(info_field(info, "master_lag_ms"), 0, UNKNOWN);
    reading->clock_offset_ms = figure_in(info_field(info, "master_clock_offset_ms"), -MAX_FIGURE, UNKNOWN);
    read_series(reading, info, "slave", RELATION_REPLICA);
    read_series(reading, info, "member", RELATION_MEMBER);
    struct mention upstream = {.relation = RELATION_UPSTREAM};
    if (info_upstream(info, &upstream.address))
        *BUFFER_PUSH(&reading->mentions, struct mention) = upstream;
}

/* Only the databases that have keys are listed, each on a line such as "db3:keys=5,expires=2". */
static void count_keys(struct reading *reading, struct bytes info) {
    const char *end = info.data + info.size;
    for (const char *at = info.data;
         reading->key_count < MAX_FIGURE && (at = memmem(at, (size_t)(end - at), ":keys=", 6)) != NULL;) {
        at++;
        struct bytes rest = {at, (size_t)(end - at)};
        int64_t keys = figure_in(info_part(rest, "keys"), 0, 0);
        int64_t timed = figure_in(info_part(rest, "expires"), 0, 0);
        reading->key_count += keys;
        reading->untimed_count += timed < keys ? keys - timed : 0;
    }
}

static void read_info(struct reading *reading, struct bytes info) {
    reading->state = state_in(info);
    copy_field(reading->run_id, sizeof reading->run_id, info, "run_id");
    copy_field(reading->version, sizeof reading->version, info, "lapse_version");
    copy_field(reading->eviction_policy, sizeof reading->eviction_policy, info, "maxmemory_policy");
    copy_field(reading->disk_problem, sizeof reading->disk_problem, info, "disk_problem");
    reading->port = count_of(info, "tcp_port");
    reading->memory_bytes = count_of(info, "used_memory");
    reading->max_memory_bytes = count_of(info, "maxmemory");
    reading->expired_lazily = count_of(info, "expired_lazy_keys");
    reading->expired_actively = count_of(info, "expired_active_keys");
    reading->overdue_count = count_of(info, "overdue_keys");
    reading->hidden_reads = count_of(info, "hidden_reads");
    reading->expiry_lag_p99_ms = count_of(info, "expiry_lag_p99_ms");
    read_replication(reading, info);
    count_keys(reading, info);
}

struct reading reading_take(struct connection *connection, const struct address *address,
                            const struct access *access, int timeout_ms) {
    /* A node closes its clients' connections in a failover, which does not make it unreachable. */
    const redisReply *reply = connection->is_open ? connection_ask_info(connection) : NULL;
    if (reply == NULL && connection_open(connection, address, access, timeout_ms))
        reply = connection_ask_info(connection);

    struct reading reading = {.peer = connection->peer};
    if (reply != NULL && info_field(reply_bytes(reply), "lapse_version").size == 0)
        connection_fail(connection, "it is not a lapse node");
    else if (reply != NULL)
        read_info(&reading, reply_bytes(reply));
    if (!reading_has_answered(&reading))
        snprintf(reading.problem, sizeof reading.problem, "%s", connection->failure);
    return reading;
}

void reading_release(struct reading *reading) {
    buffer_release(&reading->mentions);
}
