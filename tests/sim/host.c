#include "tests/sim/host.h"

#include <stdlib.h>

#include "replication/allocate.h"
#include "tests/sim/disk.h"
#include "tests/sim/ledger.h"
#include "tests/sim/network.h"

struct snapshot {
    uint64_t pieces_left;
    size_t head;
};

static size_t write_of(struct payload payload) {
    size_t write = 0;
    memcpy(&write, payload.data, sizeof write);
    return write;
}

static void ignore(void *node) {
    (void)node;
}

static bool admits(void *node, const char *user, const unsigned char *password_digest) {
    (void)node;
    return user[0] == '\0' && password_digest == NULL;
}

static bool holds_data(void *node) {
    return ((struct node *)node)->head != 0;
}

static const char *apply(void *node, struct payload payload) {
    ledger_apply(node, write_of(payload));
    return NULL;
}

static void *open_snapshot(void *node, size_t max_waiting_bytes) {
    (void)node, (void)max_waiting_bytes;
    struct snapshot *snapshot = allocate_zeroed(sizeof *snapshot);
    snapshot->pieces_left = random_between(1, one_in(4) ? 60 : 3);
    return snapshot;
}

/* It takes time, so that things can happen during a full sync. */
static enum snapshot_progress read_snapshot(void *node, void *context, struct payload *piece) {
    struct snapshot *snapshot = context;
    world.now_us += UINT64_C(2) * LINK_TURN_US;
    snapshot->head = ((struct node *)node)->head;
    *piece = (struct payload){&snapshot->head, sizeof snapshot->head};
    return --snapshot->pieces_left > 0 ? SNAPSHOT_CONTINUES : SNAPSHOT_COMPLETE;
}

static void release(void *node, void *block) {
    (void)node;
    free(block);
}

static void *open_copy(void *node, uint64_t group_time_us) {
    (void)node, (void)group_time_us;
    return allocate_zeroed(sizeof(size_t));
}

static const char *load_copy(void *node, void *copy, struct payload piece) {
    (void)node;
    *(size_t *)copy = write_of(piece);
    return NULL;
}

static void adopt_copy(void *node, void *copy) {
    ((struct node *)node)->head = *(size_t *)copy;
    free(copy);
}

static void attend(void *node) {
    replication_attend(((struct node *)node)->replication);
}

static void wake(void *node) {
    timer_ensure(&((struct node *)node)->attention, random_between(1, 200));
}

static void report(void *node, enum replication_severity severity, const char *message) {
    (void)severity;
    trace(node, "    %s", message);
}

static struct replication_settings settings_for(struct node *node, size_t ack_count) {
    return (struct replication_settings){
        .tls = (struct tls *)node, /* Only ever compared with NULL. */
        .peer_name = "",
        .user = "",
        .password = "",
        .announced_host = "",
        .announced_port = NODE_PORT,
        .policy = {.ack_count = ack_count, .ack_timeout_ms = 1000, .max_lag_s = 10},
        .backlog_bytes = 1024,
        .timeout_s = 60,
    };
}

void host_start(struct node *node) {
    if (node->replication != NULL)
        return;
    trace(node, "starts");
    world.running = node;
    if (!node->has_power) {
        node->has_power = true;
        node->boot_count++;
        node->booted_us = world.now_us;
    }
    node->attention = (struct timer){.node = node, .ring = attend, .context = node};
    struct replication_host host = {
        .context = node,
        .lock = ignore,
        .unlock = ignore,
        .admits = admits,
        .holds_data = holds_data,
        .apply = apply,
        .snapshot_open = open_snapshot,
        .snapshot_read = read_snapshot,
        .snapshot_close = release,
        .copy_open = open_copy,
        .copy_load = load_copy,
        .copy_adopt = adopt_copy,
        .copy_discard = release,
        .progressed = ignore,
        .service_changed = ignore,
        .wake = wake,
        .report = report,
    };
    struct replication_settings settings = settings_for(node, 1);
    node->replication = replication_create(NULL, &host, &settings);
    files_load(node);
    ledger_on_start(node);
}

void host_set_ack_count(struct node *node, size_t ack_count) {
    world.running = node;
    struct replication_settings settings = settings_for(node, ack_count);
    replication_configure(node->replication, &settings);
}

void host_stop(struct node *node, enum ending ending) {
    static const char *const stories[] = {"stops", "is killed", "loses power", "loses power and its disk"};
    if (node->replication == NULL)
        return;
    trace(node, "%s", stories[ending]);
    world.running = node;
    node->has_power = ending == ENDS_CLEANLY || ending == ENDS_BY_KILL;
    if (ending == ENDS_CLEANLY)
        files_flush(node);
    else
        network_silence(node);
    replication_destroy(node->replication);
    node->replication = NULL;
    node->frozen_until_us = 0;
    timer_cancel(&node->attention);
    if (ending == ENDS_WITH_ITS_DISK)
        files_erase(node);
    if (ending == ENDS_WITH_ITS_DISK || (ending == ENDS_BY_POWER_CUT && files_lose_unsynced(node)))
        ledger_excuse("a disk has lost part of the log");
}

bool host_enter(struct node *node) {
    world.running = node;
    return node->replication != NULL && node->frozen_until_us <= world.now_us;
}

static void write_key(struct node *node, size_t key, uint64_t deadline_us) {
    size_t write = ledger_write(node, key, deadline_us);
    replication_append(node->replication, (struct payload){&write, sizeof write});
    ledger_hold_reply(node, write);
}

void host_serve(struct node *node) {
    if (!host_enter(node) || !ledger_is_of_group(node) || group_service(node->replication) != SERVICE_FULL)
        return;
    uint64_t now_us = replication_now_us(node->replication);
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (ledger_deadline_us(node, key) != ABSENT && ledger_deadline_us(node, key) < now_us)
            write_key(node, key, ABSENT);
    write_key(node, random_between(0, KEY_COUNT - 1),
              now_us + random_between(MS, one_in(2) ? 100 * MS : 3 * SECOND));
}
