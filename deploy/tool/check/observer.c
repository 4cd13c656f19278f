/* Watches one node's role, learns of other nodes from it, and reads keys on it. */
#include "deploy/tool/check/keys.h"
#include "deploy/tool/check/run.h"
#include "deploy/tool/clock.h"
#include "deploy/tool/info.h"
#include "node/base/random.h"

/* The read period shares no factor with the writer's, so that lag is sampled at every point of its beat. */
enum { READ_PERIOD_MS = 7, ROLE_PERIOD_MS = 50, OLD_KEY_ODDS = 8 };

struct observer {
    struct run *run;
    int node;
    struct connection connection;
    struct random random;
    int64_t answered_us; /* When the node last told its role. */
};

static void name_software(struct run *run, int node, struct bytes info) {
    static const char *const products[][2] = {
        {"lapse", "lapse_version"}, {"Valkey", "valkey_version"}, {"Redis", "redis_version"}};
    for (size_t i = 0; i < COUNT_OF(products); i++) {
        struct bytes version = info_field(info, products[i][1]);
        if (version.size > 0) {
            snprintf(run->history.nodes[node].software, sizeof run->history.nodes[node].software, "%s %.*s",
                     products[i][0], BYTES_SHOWN(version));
            return;
        }
    }
}

static enum role role_in(struct bytes info) {
    if (info_is_primary(info))
        return ROLE_PRIMARY;
    return info_is_linked(info) ? ROLE_REPLICA : ROLE_UNLINKED_REPLICA;
}

static void set_role(struct run *run, int index, enum role role, int64_t since_us) {
    struct node *node = &run->nodes[index];
    if (role == node->role)
        return;
    node->promoted_us = role == ROLE_PRIMARY && node->role != ROLE_UNREACHABLE ? since_us : 0;
    node->role = role;
    *BUFFER_PUSH(&run->history.role_changes, struct role_change) =
        (struct role_change){since_us, (uint8_t)index, (uint8_t)role};
}

static void meet_neighbours(struct run *run, int index, struct bytes info) {
    bool may_meet = run->options->sentinel_name != NULL || run->options->address_count == 1;
    struct node *node = &run->nodes[index];
    struct address address;
    for (node->replica_count = 0; node->replica_count < MAX_NODES; node->replica_count++) {
        struct bytes replica = info_nth(info, "slave", node->replica_count);
        if (replica.size == 0)
            break;
        if (may_meet && info_address(replica, &address))
            run_meet(run, &address);
    }
    if (may_meet && run_primary(run) == NO_NODE && info_upstream(info, &address))
        run_meet(run, &address);
}

static void ask_role(struct observer *observer) {
    struct run *run = observer->run;
    struct connection *connection = &observer->connection;
    bool is_new = !connection->is_open && run_connect(run, connection, observer->node);
    const redisReply *info = connection_ask_info(connection);
    run_lock(run);
    contact_note(&run->nodes[observer->node].contact, connection);
    /* Silence takes a while to notice, so it counts from the last answer. */
    if (info != NULL)
        observer->answered_us = run_now_us(run);
    set_role(run, observer->node, info != NULL ? role_in(reply_bytes(info)) : ROLE_UNREACHABLE,
             observer->answered_us);
    if (info != NULL && is_new) {
        run->nodes[observer->node].peer = connection->peer;
        name_software(run, observer->node, reply_bytes(info));
    }
    if (info != NULL)
        meet_neighbours(run, observer->node, reply_bytes(info));
    run_unlock(run);
}

/* The newest key, then mostly those of the last two seconds or so: the ones near their deadlines. */
static size_t choose_reads(struct observer *observer, struct operation *reads) {
    const struct run *run = observer->run;
    uint32_t key_count = run->history.key_count, rate = (uint32_t)run->options->writes_per_second;
    size_t wanted = key_count > 0 ? 8 + rate / 128 : 0;
    for (size_t i = 0; i < wanted; i++) {
        uint32_t span =
            key_count < rate || random_below(&observer->random, OLD_KEY_ODDS) == 0 ? key_count : rate;
        uint32_t key = key_count - 1 - (i > 0 ? (uint32_t)random_below(&observer->random, span) : 0);
        key -= key_is_left_alone(key);
        reads[i] = (struct operation){.kind = OP_READ,
                                      .node = (uint8_t)observer->node,
                                      .key = key,
                                      .batch = BUFFER_ITEMS(&run->key_terms, uint32_t)[key],
                                      .is_lag_sample = i == 0};
    }
    return wanted;
}

static void read_keys(struct observer *observer) {
    struct run *run = observer->run;
    struct operation reads[MAX_KEYS_AT_ONCE];
    run_lock(run);
    size_t count = choose_reads(observer, reads);
    uint32_t term = run->writing_node == observer->node ? run->term : 0;
    run_unlock(run);
    int64_t sent_us = run_now_us(run);
    if (count == 0 || !keys_read(&run->history, &observer->connection, reads, count))
        return;
    int64_t received_us = run_now_us(run);
    run_lock(run);
    for (size_t i = 0; i < count; i++) {
        reads[i].sent_us = sent_us;
        reads[i].received_us = received_us;
        reads[i].is_on_primary = term != 0 && term == run->term;
        reads[i].is_lag_sample &= run->term == BUFFER_ITEMS(&run->key_terms, uint32_t)[reads[i].key];
    }
    run_record(run, reads, count);
    run_unlock(run);
}

void *observer_run(void *argument) {
    const struct contact *contact = argument;
    struct run *run = contact->run;
    struct observer observer = {
        .run = run,
        .node = contact->index,
        .random = {(uint64_t)run->options->seed << 8 | (uint64_t)(contact->index + 1)}};
    for (int64_t next_role_us = 0; run->phase < PHASE_AUDITED; sleep_ms(READ_PERIOD_MS)) {
        if (run_now_us(run) >= next_role_us) {
            ask_role(&observer);
            next_role_us = run_now_us(run) + ROLE_PERIOD_MS * US_PER_MS;
        }
        if (observer.connection.is_open)
            read_keys(&observer);
    }
    connection_close(&observer.connection);
    return NULL;
}
