#include "deploy/tool/check/run.h"

#include <inttypes.h>
#include <sys/random.h>

#include "deploy/tool/clock.h"
#include "node/base/memory.h"

/* About 800 MB. */
enum { MAX_OPERATIONS = 20 * 1000 * 1000 };

struct run *run_create(const struct check_options *options) {
    struct run *run = memory_allocate_zeroed(sizeof *run);
    run->options = options;
    run->start_us = monotonic_us();
    run->writing_node = run->named_primary = NO_NODE;
    run->named_epoch = -1;
    pthread_mutex_init(&run->lock, NULL);
    uint64_t nonce;
    if (getrandom(&nonce, sizeof nonce, 0) != sizeof nonce)
        abort();
    snprintf(run->history.prefix, sizeof run->history.prefix, "%s%010" PRIx64 ":", options->prefix,
             nonce >> 24);
    run->history.seed = options->seed;
    run->history.tolerance_us = options->tolerance_ms * US_PER_MS;
    for (size_t i = 0; i < options->address_count; i++) {
        if (options->sentinel_name != NULL)
            run->sentinels[i] = (struct contact){.run = run, .index = (int)i};
        else
            run_meet(run, &options->addresses[i]);
    }
    return run;
}

void run_destroy(struct run *run) {
    history_release(&run->history);
    buffer_release(&run->key_terms);
    pthread_mutex_destroy(&run->lock);
    free(run);
}

void run_lock(struct run *run) {
    pthread_mutex_lock(&run->lock);
}

void run_unlock(struct run *run) {
    pthread_mutex_unlock(&run->lock);
}

int64_t run_now_us(const struct run *run) {
    return monotonic_us() - run->start_us;
}

void run_advance(struct run *run, enum phase phase) {
    enum phase present = run->phase;
    while (present < phase && !atomic_compare_exchange_weak(&run->phase, &present, phase))
        continue;
}

bool run_connect(const struct run *run, struct connection *connection, int node) {
    return connection_open(connection, &run->history.nodes[node].address, &run->options->access, TIMEOUT_MS);
}

int run_meet(struct run *run, const struct address *address) {
    struct history *history = &run->history;
    int count = (int)history->node_count;
    for (int i = 0; i < count; i++)
        if (address_equal(address, &history->nodes[i].address) || address_equal(address, &run->nodes[i].peer))
            return i;
    if (count == MAX_NODES) {
        if (!run->has_too_many_nodes)
            history_omit(history, "Only the first %d nodes were checked.", MAX_NODES);
        run->has_too_many_nodes = true;
        return NO_NODE;
    }
    history->nodes[history->node_count++].address = *address;
    run->nodes[count].contact = (struct contact){.run = run, .index = count};
    return count;
}

/* An old primary may go on calling itself one, or come back as one. Writes to it would be lost. */
static bool has_better_claim(const struct run *run, int challenger, int holder) {
    const struct node *a = &run->nodes[challenger], *b = &run->nodes[holder];
    if (a->promoted_us != b->promoted_us)
        return a->promoted_us > b->promoted_us;
    if (a->replica_count != b->replica_count)
        return a->replica_count > b->replica_count;
    return challenger == run->writing_node;
}

int run_primary(const struct run *run) {
    int best = NO_NODE;
    for (int i = 0; i < (int)run->history.node_count; i++) {
        bool is_allowed = run->options->sentinel_name == NULL || i == run->named_primary;
        if (is_allowed && run->nodes[i].role == ROLE_PRIMARY &&
            (best == NO_NODE || has_better_claim(run, i, best)))
            best = i;
    }
    return best;
}

void run_record(struct run *run, const struct operation *operations, size_t count) {
    if (count == 0)
        return;
    buffer_append(&run->history.operations,
                  (struct bytes){(const char *)operations, count * sizeof *operations});
    if (run->phase == PHASE_WORKING &&
        BUFFER_COUNT(&run->history.operations, struct operation) > MAX_OPERATIONS) {
        history_omit(&run->history,
                     "The workload ended early, at %d operations. Lower --rate for a longer run.",
                     MAX_OPERATIONS);
        run_advance(run, PHASE_SETTLING);
    }
}

void contact_note(struct contact *contact, const struct connection *connection) {
    contact->was_tried = true;
    contact->was_reached |= connection->is_open;
    if (!connection->is_open)
        memcpy(contact->failure, connection->failure, sizeof contact->failure);
}
