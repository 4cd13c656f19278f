#include "node/store/policing.h"

#include "node/store/feed.h"
#include "node/store/key_list.h"

static const size_t kept_bytes = 64 * KILOBYTE;

static const struct policy *policy_for(const struct keyspace *keyspace, unsigned db, struct bytes name) {
    const struct policies *policies = store_policies(keyspace->store, db);
    const struct policy *policy = policies_match(policies, name);
    return policy != NULL && policies_find_feed(policies, name) == NULL ? policy : NULL;
}

static uint64_t draw_jitter_ms(struct keyspace *keyspace, const struct policy *policy, uint64_t ttl_ms) {
    uint64_t most_ms = (uint64_t)((unsigned __int128)ttl_ms * policy->jitter_percent / 100);
    return random_below(&keyspace->random, most_ms + 1);
}

uint64_t policing_jitter_ms(struct keyspace *keyspace, struct bytes name, uint64_t ttl_ms) {
    const struct policy *policy = policy_for(keyspace, keyspace->db, name);
    return policy != NULL ? draw_jitter_ms(keyspace, policy, ttl_ms) : 0;
}

static bool is_last_noted(const struct keyspace *keyspace, unsigned db, struct bytes name) {
    size_t at = keyspace->last_untimed_at;
    if (keyspace->untimed.size == 0)
        return false;
    struct listed_key last = key_list_next(&keyspace->untimed, &at);
    return last.db == db && bytes_equal(last.name, name);
}

/* Names are matched only when they are settled, since a command on a collection makes many changes. */
static void note_untimed(struct keyspace *keyspace, unsigned db, struct bytes name) {
    if (policies_count(store_policies(keyspace->store, db)) == 0 || is_last_noted(keyspace, db, name))
        return;
    keyspace->last_untimed_at = keyspace->untimed.size;
    key_list_add(&keyspace->untimed, (struct listed_key){db, name});
}

OUT_OF_LINE void policing_apply(struct keyspace *keyspace, const struct change *change, struct key *key) {
    bool has_target = change_has_target(change->kind);
    if (has_target && !entry_has_deadline(key->entry))
        note_untimed(keyspace, (unsigned)change->number, change->field);
    store_apply(keyspace->store, change, key, keyspace->now_ms);
    if (!has_target && key->entry != NULL && !entry_has_deadline(key->entry))
        note_untimed(keyspace, key->db, key->name);
}

static void give_default(struct keyspace *keyspace, unsigned db, struct bytes name) {
    const struct policy *policy = policy_for(keyspace, db, name);
    if (policy == NULL || policy->default_ttl_s == 0)
        return;
    struct key key = store_look_up(keyspace->store, db, name);
    if (key.entry == NULL || entry_has_deadline(key.entry))
        return;
    uint64_t ttl_ms = policy->default_ttl_s * 1000;
    keyspace_set_deadline(keyspace, &key,
                          keyspace->now_ms + ttl_ms + draw_jitter_ms(keyspace, policy, ttl_ms));
}

OUT_OF_LINE void policing_finish(struct keyspace *keyspace) {
    for (size_t at = 0; at < keyspace->untimed.size;) {
        struct listed_key written = key_list_next(&keyspace->untimed, &at);
        give_default(keyspace, written.db, written.name);
    }
    buffer_reset(&keyspace->untimed, kept_bytes);
    feed_deliver(keyspace->store, keyspace->now_ms);
}

void policing_put(struct keyspace *keyspace, const struct policy *policy) {
    struct change change = policy_change(keyspace->db, policy);
    store_apply(keyspace->store, &change, NULL, keyspace->now_ms);
}

void policing_remove(struct keyspace *keyspace, struct bytes pattern) {
    policing_settle(keyspace); /* It would not look, once the last policy has gone. */
    struct change change = {.kind = CHANGE_POLICY_REMOVE, .db = keyspace->db, .field = pattern};
    store_apply(keyspace->store, &change, NULL, keyspace->now_ms);
}
