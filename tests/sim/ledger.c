#include "tests/sim/ledger.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    /* A stored anchor may be 5 ms out, and a member's time is as old as the answer that brought it. */
    SLACK_US = 30 * MS,
    LONGEST_LEAP_US = 2 * SECOND,
};

struct write {
    size_t parent, depth;
    uint64_t deadlines_us[KEY_COUNT]; /* Of all keys, after it. */
    /* While its reply is held. */
    uint64_t reign, offset;
    size_t next_held;
};

struct reign {
    struct ballot ballot;
    const struct node *node;
};

/* What has been seen of one process. */
struct watch {
    struct id history_id, epoch_id;
    uint64_t time_us;
    size_t first_held, last_held;
};

static struct ledger {
    struct id history_id;
    struct spool writes, reigns;
    struct watch watches[MAX_NODES];
    bool is_single_failure, is_excused, is_time_excused, has_restarted;
    size_t kept; /* The latest write that must last, and with it all that it goes on from. */

    /* The primary with the highest ballot so far, as it was last seen. */
    struct reign leader;
    size_t leader_head;
    uint64_t leader_time_us, leader_seen_us;
} ledger;

static struct tally tally;

static struct write *write_at(size_t index) {
    return (struct write *)ledger.writes.data + index;
}

static struct watch *watch_of(const struct node *node) {
    return &ledger.watches[node - world.nodes];
}

static bool includes(size_t head, size_t write) {
    while (write_at(head)->depth > write_at(write)->depth)
        head = write_at(head)->parent;
    return head == write;
}

void ledger_begin(const struct node *founder) {
    ledger = (struct ledger){.history_id = founder->replication->history.id};
    spool_append(&ledger.writes, &(struct write){0}, sizeof(struct write));
}

void ledger_end(void) {
    spool_release(&ledger.writes);
    spool_release(&ledger.reigns);
}

bool ledger_is_of_group(const struct node *node) {
    return node->replication != NULL && id_equals(node->replication->history.id, ledger.history_id);
}

void ledger_begin_episode(struct node *primary, bool is_single_failure) {
    ledger.leader = (struct reign){primary->replication->promise, primary};
    ledger_check(primary);
    ledger.is_single_failure = is_single_failure;
    ledger.is_excused = ledger.has_restarted = false;
    ledger.kept = ledger.leader_head;
    tally.single_failures += is_single_failure;
    tally.storms += !is_single_failure;
}

void ledger_excuse(const char *reason) {
    if (ledger.is_single_failure || ledger.is_excused)
        return;
    trace(NULL, "writes may now be lost: %s", reason);
    ledger.is_excused = true;
    tally.excused_storms++;
}

void ledger_on_wall_step(void) {
    ledger.is_time_excused |= !ledger.is_single_failure;
}

void ledger_on_start(const struct node *node) {
    *watch_of(node) = (struct watch){0};
    ledger.has_restarted = true;
}

size_t ledger_write(struct node *node, size_t key, uint64_t deadline_us) {
    if (!replication_is_primary(node->replication))
        world_fail("replica: %s was let change its data by itself", node->name);
    struct write write = {.parent = node->head, .depth = write_at(node->head)->depth + 1};
    memcpy(write.deadlines_us, write_at(node->head)->deadlines_us, sizeof write.deadlines_us);
    write.deadlines_us[key] = deadline_us;
    node->head = ledger.writes.size / sizeof write;
    spool_append(&ledger.writes, &write, sizeof write);
    return node->head;
}

void ledger_hold_reply(struct node *node, size_t write) {
    struct watch *watch = watch_of(node);
    write_at(write)->reign = group_reign(node->replication);
    write_at(write)->offset = replication_offset(node->replication);
    *(watch->first_held == 0 ? &watch->first_held : &write_at(watch->last_held)->next_held) = write;
    watch->last_held = write;
    ledger_check(node);
}

void ledger_apply(struct node *node, size_t write) {
    if (write_at(write)->parent != node->head)
        world_fail("replica: %s applied write %zu after %zu, and its primary did after %zu", node->name,
                   write, node->head, write_at(write)->parent);
    node->head = write;
}

uint64_t ledger_deadline_us(const struct node *node, size_t key) {
    return write_at(node->head)->deadlines_us[key];
}

static void check_nothing_is_lost(size_t write) {
    if (!ledger.is_excused && !includes(ledger.leader_head, write))
        world_fail("loss: write %zu was acknowledged, and the primary %s lacks it", write,
                   ledger.leader.node->name);
}

static void acknowledge(const struct node *node, size_t write) {
    bool is_confirmed = node->replication->roll.confirmation.quorum_offset >= write_at(write)->offset;
    trace(node, "acknowledges write %zu%s", write, is_confirmed ? "" : ", unconfirmed");
    tally.acknowledged++;
    if (!is_confirmed && !ledger.is_single_failure)
        return;
    check_nothing_is_lost(write);
    if (write_at(write)->depth > write_at(ledger.kept)->depth)
        ledger.kept = write;
}

static void release_replies(const struct node *node) {
    struct watch *watch = watch_of(node);
    while (watch->first_held != 0) {
        const struct write *write = write_at(watch->first_held);
        enum fate fate = group_fate(node->replication, write->reign, write->offset);
        if (fate == FATE_PENDING)
            return;
        if (fate == FATE_SAFE)
            acknowledge(node, watch->first_held);
        watch->first_held = write->next_held;
    }
}

static void check_ballot_is_its_own(struct reign reign) {
    const struct reign *earlier = (const struct reign *)ledger.reigns.data;
    for (size_t i = 0; i < ledger.reigns.size / sizeof reign; i++)
        if (ballot_compare(earlier[i].ballot, reign.ballot) == 0 && earlier[i].node != reign.node)
            world_fail("ballot: %s and %s have both led term %" PRIu64, earlier[i].node->name,
                       reign.node->name, reign.ballot.term);
    spool_append(&ledger.reigns, &reign, sizeof reign);
}

/* A key that was due for the last primary must be due for this one, unless a write has renewed it. */
static void check_time_goes_on(const struct node *node, uint64_t time_us) {
    if (ledger.leader.node == NULL || ledger.is_time_excused)
        return;
    /* A takeover beyond the promise may never have heard the last primary, which led a round trip ahead. */
    uint64_t latest_us = time_us + (ledger.has_restarted || ledger.is_excused ? SLACK_US : 0);
    for (size_t key = 0; key < KEY_COUNT; key++)
        if (ledger_deadline_us(node, key) >= latest_us &&
            ledger_deadline_us(node, key) < ledger.leader_time_us)
            world_fail("time: key %zu had expired, and %s revives it", key, node->name);
    if (latest_us < ledger.leader_time_us)
        world_fail("time: %s sets it back by %" PRIu64 " us", node->name, ledger.leader_time_us - time_us);
    uint64_t expected_us = ledger.leader_time_us + (world.now_us - ledger.leader_seen_us);
    if (MAX(time_us, expected_us) - MIN(time_us, expected_us) > LONGEST_LEAP_US)
        world_fail("time: %s makes it leap by %" PRId64 " us", node->name, (int64_t)(time_us - expected_us));
}

static void begin_reign(const struct node *node, uint64_t time_us) {
    const struct replication *replication = node->replication;
    struct reign reign = {replication->promise, node};
    trace(node, "leads term %" PRIu64 " from write %zu", reign.ballot.term, node->head);
    tally.reigns++;
    check_ballot_is_its_own(reign);
    if (takeover_count_unheard(&replication->takeover) > 0)
        ledger_excuse("a takeover has not heard every replica");
    if (ballot_compare(reign.ballot, ledger.leader.ballot) < 0)
        return;
    check_time_goes_on(node, time_us);
    ledger.leader = reign;
    ledger.leader_head = node->head;
    check_nothing_is_lost(ledger.kept);
}

static void check_primary(const struct node *node, uint64_t time_us) {
    const struct history *history = &node->replication->history;
    struct id epoch_id = history_latest(history)->id;
    if (!id_equals(watch_of(node)->epoch_id, epoch_id))
        begin_reign(node, time_us);
    watch_of(node)->epoch_id = epoch_id;
    if (ballot_compare(node->replication->promise, ledger.leader.ballot) == 0) {
        ledger.leader_head = node->head;
        ledger.leader_time_us = time_us;
        ledger.leader_seen_us = world.now_us;
    }
}

/* A replica errs ahead of its primary, but not by much. */
static void check_replica(const struct node *node, uint64_t time_us) {
    const struct replication *replication = node->replication;
    const struct history *history = &replication->history;
    const struct node *leader = ledger.leader.node;
    if (replication->upstream.phase != LINK_UP || !ledger_is_of_group(leader) ||
        !replication_is_primary(leader->replication) ||
        !id_equals(history_latest(history)->id, watch_of(leader)->epoch_id))
        return;
    if (time_us + MS < ledger.leader_time_us)
        world_fail("time: %s is %" PRIu64 " us behind its primary, and would serve expired keys", node->name,
                   ledger.leader_time_us - time_us);
    uint64_t expected_us = ledger.leader_time_us + (world.now_us - ledger.leader_seen_us);
    if (ledger.is_single_failure && !ledger.is_time_excused &&
        time_us > expected_us + UINT64_C(2) * LONGEST_LEAP_US)
        world_fail("time: %s is %" PRIu64 " us ahead of its primary", node->name, time_us - expected_us);
}

void ledger_check(struct node *node) {
    const struct replication *replication = node->replication;
    struct watch *watch = watch_of(node);
    if (replication == NULL)
        return;
    world.running = node;
    uint64_t time_us = replication_now_us(replication);
    if (id_equals(watch->history_id, replication->history.id) && time_us < watch->time_us)
        world_fail("time: it ran back by %" PRIu64 " us on %s", watch->time_us - time_us, node->name);
    watch->history_id = replication->history.id;
    watch->time_us = replication->clock.is_guess ? 0 : time_us;
    if (ledger_is_of_group(node) && replication_is_primary(replication))
        check_primary(node, time_us);
    else if (ledger_is_of_group(node))
        check_replica(node, time_us);
    release_replies(node);
}

struct tally ledger_tally(void) {
    return tally;
}
