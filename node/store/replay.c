#include "node/store/replay.h"

#include "node/store/change_reader.h"
#include "node/store/husks.h"
#include "node/store/lookahead.h"
#include "node/store/values/value_kind.h"

#define DIVERGED "a change does not fit the data here, so the copies have diverged"

struct target {
    struct store *store;
    uint64_t now_ms;
    bool has_met_husk;
};

/* What is wrong with a change, whatever the store holds. */
static const char *fault_in(const struct change *change, unsigned database_count) {
    if (change->kind >= CHANGE_KIND_COUNT || change->cause >= CAUSE_COUNT)
        return "a change is of a kind that this version does not know (hint: upgrade this node)";
    bool names_other_db = change_has_target(change->kind) || change->kind == CHANGE_SWAP;
    if (change->db >= database_count || (names_other_db && change->number >= database_count))
        return "a change is for a database that this node lacks (hint: give all nodes the same "
               "\"databases\")";
    return NULL;
}

/* Whether store_apply() may be given this change for the key as it stands. */
static bool suits(const struct change *change, const struct entry *entry) {
    struct change_shape shape = change_shape(change->kind);
    if (entry == NULL && !shape.creates)
        return false;
    if (change_has_target(change->kind))
        return change->number != change->db || !bytes_equal(change->key, change->field);
    if (!shape.edits)
        return true;
    const struct value_kind *kind = value_kind_of(shape.type);
    return (entry == NULL || entry->type == shape.type) &&
           (kind->accepts == NULL || kind->accepts(entry, change));
}

static const char *check_and_hash(const struct store *store, struct change_reader reader,
                                  struct lookahead *lookahead) {
    for (struct change change; change_reader_next(&reader, &change);) {
        const char *fault = fault_in(&change, store_database_count(store));
        if (fault != NULL)
            return fault;
        if (change_is_to_key(change.kind) && !reader.repeats_key)
            lookahead_add(lookahead, change.db, store_hash(store, change.key), change.field);
    }
    return change_reader_is_spent(&reader) ? NULL : MALFORMED_BATCH;
}

static bool policy_fits(const struct store *store, const struct change *change) {
    const struct policies *policies = store_policies(store, change->db);
    return policy_change_is_sound(change) &&
           (policies_count(policies) < MAX_POLICIES || policies_find(policies, change->field) != NULL);
}

static const char *apply_batch(struct target *target, struct change_reader reader,
                               struct lookahead *lookahead) {
    struct store *store = target->store;
    size_t keys_done = 0;
    struct key key = {0};
    for (struct change change; change_reader_next(&reader, &change);) {
        if (!change_is_to_key(change.kind)) {
            if (change.kind == CHANGE_POLICY_PUT && !policy_fits(store, &change))
                return "a policy is past the limits of this version (hint: upgrade this node)";
            store_apply(store, &change, NULL, target->now_ms);
            continue;
        }
        if (!reader.repeats_key) {
            lookahead_reach(lookahead, store, keys_done + 1);
            key = store_find(store, change.db, change.key, lookahead_hash(lookahead, keys_done++));
        }
        if (!suits(&change, key.entry))
            return DIVERGED;
        target->has_met_husk |= husks_apply(store, &change, &key, target->now_ms);
    }
    return NULL;
}

static const char *replay_batch(void *context, struct change_reader reader) {
    struct target *target = context;
    struct lookahead lookahead = {0};
    const char *fault = check_and_hash(target->store, reader, &lookahead);
    if (fault == NULL)
        fault = apply_batch(target, reader, &lookahead);
    lookahead_release(&lookahead);
    return fault;
}

const char *replay(struct store *store, struct bytes payload, uint64_t now_ms) {
    return payload_visit_batches(payload, replay_batch, &(struct target){.store = store, .now_ms = now_ms});
}

const char *replay_commands(struct store *store, struct bytes payload, uint64_t now_ms) {
    struct target target = {.store = store, .now_ms = now_ms};
    const char *fault = payload_visit_batches(payload, replay_batch, &target);
    bool left_husks = target.has_met_husk && husks_delete(store, now_ms);
    return fault == NULL && left_husks ? DIVERGED : fault;
}
