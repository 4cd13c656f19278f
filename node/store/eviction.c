/* Samples come from a scan that goes round each database, so every key is examined equally often. The best
 * candidates of past samples wait in a pool, so a sample of keys that are all in use costs none of them. */
#include "node/store/eviction.h"

#include "node/base/memory.h"
#include "node/store/database.h"
#include "node/store/expiry.h"
#include "node/store/feed.h"

enum {
    POOL_SIZE = 32,
    SAMPLE_MAX_STEPS = 256, /* Bounds the search where few keys have deadlines. */
};

struct candidate {
    uint64_t rank; /* The lowest goes first. */
    uint64_t hash;
    const struct entry *entry; /* May have been freed since: see table_holds(). */
    unsigned db;
};

struct eviction {
    struct store *store;
    struct eviction_rules rules;
    struct random random;
    uint64_t now_ms;
    struct candidate pool[POOL_SIZE]; /* By falling rank. */
    size_t pool_count;
    uint32_t cursors[]; /* One per database. */
};

struct eviction *eviction_create(struct store *store, uint64_t seed) {
    struct eviction *eviction =
        memory_allocate_zeroed(sizeof *eviction + store_database_count(store) * sizeof *eviction->cursors);
    eviction->store = store;
    eviction->random.state = seed;
    return eviction;
}

void eviction_destroy(struct eviction *eviction) {
    free(eviction);
}

void eviction_configure(struct eviction *eviction, struct eviction_rules rules) {
    eviction->rules = rules;
    eviction->pool_count = 0;
}

static bool meets_rules(const struct eviction *eviction, const struct entry *entry) {
    return !eviction->rules.needs_deadline || entry_has_deadline(entry);
}

/* A feed is spared, since it holds expiries that nobody may have read. */
static bool is_eligible(const struct eviction *eviction, unsigned db, const struct entry *entry) {
    return meets_rules(eviction, entry) &&
           !(entry->type == VALUE_STREAM &&
             policies_find_feed(store_policies(eviction->store, db), entry_key(entry)) != NULL);
}

static size_t spared_count(const struct eviction *eviction, unsigned db) {
    const struct policies *policies = store_policies(eviction->store, db);
    size_t count = 0;
    for (size_t i = 0; i < policies_count(policies); i++) {
        struct bytes name = policies_at(policies, i)->feed;
        if (policies_find_feed(policies, name) != policies_at(policies, i))
            continue;
        const struct entry *entry = store_look_up(eviction->store, db, name).entry;
        count += entry != NULL && meets_rules(eviction, entry) && !is_eligible(eviction, db, entry);
    }
    return count;
}

/* Feeds are taken off only where they might be all that is left. */
static size_t eligible_count(const struct eviction *eviction, unsigned db) {
    const struct database *database = store_database(eviction->store, db);
    size_t count = eviction->rules.needs_deadline ? database->timed_count : table_count(database->table);
    return count > 0 && count <= MAX_POLICIES ? count - spared_count(eviction, db) : count;
}

/* In proportion to their eligible keys. Returns false if there are none. */
static bool choose_database(struct eviction *eviction, unsigned *chosen) {
    size_t total = 0;
    for (unsigned db = 0; db < store_database_count(eviction->store); db++) {
        size_t count = eligible_count(eviction, db);
        total += count;
        if (count > 0 && random_below(&eviction->random, total) < count)
            *chosen = db;
    }
    return total > 0;
}

static uint64_t rank_of(struct eviction *eviction, const struct entry *entry) {
    if (eviction->rules.order == EVICT_RANDOM)
        return random_next(&eviction->random);
    if (eviction->rules.order == EVICT_NEAREST_DEADLINE)
        return entry->deadline_ms;
    return usage_rank(entry, store_usage_rules(eviction->store), eviction->now_ms);
}

static void offer(struct eviction *eviction, unsigned db, const struct entry *entry) {
    struct candidate *pool = eviction->pool;
    uint64_t rank = rank_of(eviction, entry);
    size_t place = 0;
    for (; place < eviction->pool_count && pool[place].rank >= rank; place++)
        if (pool[place].entry == entry)
            return;
    if (eviction->pool_count < POOL_SIZE)
        memmove(pool + place + 1, pool + place, (eviction->pool_count++ - place) * sizeof *pool);
    else if (place > 0)
        memmove(pool, pool + 1, --place * sizeof *pool);
    else
        return;
    pool[place] = (struct candidate){rank, store_hash(eviction->store, entry_key(entry)), entry, db};
}

struct sample {
    struct eviction *eviction;
    unsigned db;
    size_t count;
};

static void examine(void *context, void *entry) {
    struct sample *sample = context;
    if (is_eligible(sample->eviction, sample->db, entry)) {
        offer(sample->eviction, sample->db, entry);
        sample->count++;
    }
}

static void take_sample(struct eviction *eviction, unsigned db) {
    const struct table *table = store_database(eviction->store, db)->table;
    struct sample sample = {eviction, db, 0};
    size_t wanted = eligible_count(eviction, db);
    if (wanted > eviction->rules.sample_count)
        wanted = eviction->rules.sample_count;
    uint32_t *cursor = &eviction->cursors[db];
    for (int step = 0; step < SAMPLE_MAX_STEPS && sample.count < wanted; step++)
        *cursor = eviction->rules.needs_deadline ? table_scan_timed(table, *cursor, examine, &sample)
                                                 : table_scan(table, *cursor, examine, &sample);
}

static void evict(struct eviction *eviction, unsigned db, const struct entry *entry) {
    struct bytes name = entry_key(entry);
    struct key key = store_look_up(eviction->store, db, name);
    struct change change = {.kind = CHANGE_DELETE, .cause = CAUSE_EVICTED, .db = db, .key = name};
    feed_note_eviction(eviction->store, &key);
    store_apply(eviction->store, &change, &key, eviction->now_ms);
}

static bool is_still_candidate(struct eviction *eviction, const struct candidate *candidate) {
    return table_holds(store_database(eviction->store, candidate->db)->table, candidate->entry,
                       candidate->hash) &&
           is_eligible(eviction, candidate->db, candidate->entry) &&
           (eviction->rules.order == EVICT_RANDOM || rank_of(eviction, candidate->entry) <= candidate->rank);
}

static void evict_from_pool(struct eviction *eviction) {
    while (eviction->pool_count > 0) {
        const struct candidate *best = &eviction->pool[--eviction->pool_count];
        if (is_still_candidate(eviction, best)) {
            evict(eviction, best->db, best->entry);
            return;
        }
    }
}

/* Evicts the key that the expiry index has first, or makes a bound there exact. Returns false if the index
 * cannot help, because what it has first is a hash's field or a feed. */
static bool follow_expiry_index(struct eviction *eviction) {
    unsigned db = store_find_earliest(eviction->store);
    uint64_t earliest_ms = store_earliest_ms(eviction->store);
    struct table *table = store_database(eviction->store, db)->table;
    void *first[TABLE_MAX_DUE];
    size_t count = table_take_due(table, earliest_ms + 1, first);
    const struct entry *victim = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = first[i];
        if (victim == NULL && entry->deadline_ms == earliest_ms && is_eligible(eviction, db, entry))
            victim = entry;
        else
            table_hasten(table, entry, table_hash(table, entry_key(entry)));
    }
    if (victim != NULL)
        evict(eviction, db, victim);
    return victim != NULL || count == 0;
}

bool eviction_step(struct eviction *eviction, uint64_t now_ms) {
    if (deadline_is_due(store_earliest_ms(eviction->store), now_ms)) {
        expire_earliest(eviction->store, now_ms);
        return true;
    }
    unsigned db = 0;
    if (eviction->rules.order == EVICT_NOTHING || !choose_database(eviction, &db))
        return false;
    eviction->now_ms = now_ms;
    if (eviction->rules.order != EVICT_NEAREST_DEADLINE || !follow_expiry_index(eviction)) {
        take_sample(eviction, db);
        evict_from_pool(eviction);
    }
    return true;
}
