#include "node/store/digest.h"

#include <endian.h>

#include "node/base/memory.h"
#include "node/store/database.h"
#include "node/store/name_set.h"
#include "node/store/values/value_kind.h"

/* By the size of its changes, which is the same on every node, unlike the memory that it takes. */
static const size_t large_value_bytes = SNAPSHOT_CHUNK_BYTES;
static const size_t max_row_bytes = 48 * MEGABYTE;
static const size_t max_taken_bytes = 256 * MEGABYTE;

/* A large value that is part read. Its row owns the name. */
struct partial {
    struct digest_row row;
    uint64_t cursor;
};

struct digest {
    const struct store *store;
    struct hasher hasher;
    const bool *chosen;
    struct recorder reader; /* Diverts a value's changes into value_sum. */
    uint64_t value_sum;

    unsigned scanning_db;
    uint32_t cursor;
    struct buffer partials;
    size_t taken_bytes;

    size_t key_count;
    struct buffer rows;
    uint64_t sums[DIGEST_BUCKETS];
    struct table *taken[]; /* By database, or NULL: a name set of the keys that changed ahead of the scan. */
};

static uint64_t hash_numbers(const struct digest *digest, uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        numbers[i] = htole64(numbers[i]);
    return hasher_hash(&digest->hasher, (struct bytes){(const char *)numbers, count * sizeof *numbers});
}

static uint64_t hash_part(const struct digest *digest, struct bytes part) {
    return part.size > 0 ? hasher_hash(&digest->hasher, part) : 0;
}

static void add_change(void *context, const struct change *change) {
    struct digest *digest = context;
    /* A string's first change carries the key's deadline, which the row has apart. */
    uint64_t numbers[] = {change->kind, change->kind != CHANGE_SET_STRING ? change->number : 0, change->count,
                          hash_part(digest, change->field), hash_part(digest, change->value)};
    digest->value_sum += hash_numbers(digest, numbers, COUNT_OF(numbers));
}

static size_t partial_count(const struct digest *digest) {
    return BUFFER_COUNT(&digest->partials, struct partial);
}

static struct partial *partial_at(const struct digest *digest, size_t index) {
    return &BUFFER_ITEMS(&digest->partials, struct partial)[index];
}

static void end_partial(struct digest *digest, struct partial *partial) {
    digest_row_append(&digest->rows, &partial->row);
    free((void *)partial->row.name.data);
    *partial = *partial_at(digest, partial_count(digest) - 1);
    digest->partials.size -= sizeof *partial;
}

void digest_close(struct digest *digest, struct worker *reclaimer) {
    for (unsigned db = 0; db < store_database_count(digest->store); db++)
        if (digest->taken[db] != NULL)
            worker_submit(reclaimer, name_set_destroy, digest->taken[db]);
    while (partial_count(digest) > 0)
        end_partial(digest, partial_at(digest, 0));
    buffer_release(&digest->partials);
    buffer_release(&digest->rows);
    free(digest);
}

static void read_chunk(struct digest *digest, const struct entry *entry, struct partial *partial) {
    digest->value_sum = 0;
    partial->cursor =
        value_kind_of(entry->type)->record(entry, partial->cursor, &(struct change){0}, &digest->reader);
    partial->row.value += digest->value_sum;
    partial->row.has_value = partial->cursor == 0;
}

static void add_to_sum(struct digest *digest, uint64_t name_hash, const struct digest_row *row,
                       bool is_large) {
    uint64_t numbers[] = {name_hash, row->db, row->type, row->deadline_ms, is_large ? 0 : row->value};
    uint64_t *sum = &digest->sums[name_hash % DIGEST_BUCKETS];
    *sum = htole64(le64toh(*sum) + hash_numbers(digest, numbers, COUNT_OF(numbers)));
}

static void take_entry(struct digest *digest, unsigned db, const struct entry *entry, uint64_t name_hash) {
    struct partial read = {.row = {db, entry->type, entry->deadline_ms, .name = entry_key(entry)}};
    size_t large_from = recorder_size(&digest->reader) + large_value_bytes;
    bool is_large;
    do {
        read_chunk(digest, entry, &read);
        is_large = recorder_size(&digest->reader) >= large_from;
    } while (read.cursor != 0 && !is_large);
    add_to_sum(digest, name_hash, &read.row, is_large);
    digest->key_count++;
    if (read.cursor != 0) {
        read.row.name.data = memory_copy_text(read.row.name);
        *BUFFER_PUSH(&digest->partials, struct partial) = read;
    } else if (is_large || digest->chosen != NULL) {
        digest_row_append(&digest->rows, &read.row);
    }
}

static bool is_chosen(const struct digest *digest, uint64_t name_hash) {
    return digest->chosen == NULL || digest->chosen[name_hash % DIGEST_BUCKETS];
}

static void take_policy(struct digest *digest, unsigned db, const struct policy *policy) {
    uint64_t name_hash = hasher_hash(&digest->hasher, policy->pattern);
    if (!is_chosen(digest, name_hash))
        return;
    struct change change = policy_change(db, policy);
    digest->value_sum = 0;
    add_change(digest, &change);
    struct digest_row row = {db, DIGEST_POLICY, DEADLINE_NONE, true, digest->value_sum, policy->pattern};
    add_to_sum(digest, name_hash, &row, false);
    if (digest->chosen != NULL)
        digest_row_append(&digest->rows, &row);
}

struct digest *digest_open(const struct store *store, uint64_t seed, const bool chosen[DIGEST_BUCKETS]) {
    struct digest *digest =
        memory_allocate_zeroed(sizeof *digest + store_database_count(store) * sizeof(struct table *));
    digest->store = store;
    digest->hasher = hasher_from_seed(seed);
    digest->chosen = chosen;
    digest->reader = (struct recorder){.divert = add_change, .divert_context = digest};
    for (unsigned db = 0; db < store_database_count(store); db++)
        for (size_t i = 0; i < policies_count(store_policies(store, db)); i++)
            take_policy(digest, db, policies_at(store_policies(store, db), i));
    return digest;
}

static void take_scanned(void *context, void *entry) {
    struct digest *digest = context;
    struct bytes name = entry_key(entry);
    uint64_t name_hash = hasher_hash(&digest->hasher, name);
    const struct table *taken = digest->taken[digest->scanning_db];
    if (is_chosen(digest, name_hash) && (taken == NULL || !name_set_has(taken, name)))
        take_entry(digest, digest->scanning_db, entry, name_hash);
}

static void continue_partial(struct digest *digest, struct partial *partial) {
    struct bytes name = partial->row.name;
    read_chunk(digest, store_look_up(digest->store, (unsigned)partial->row.db, name).entry, partial);
    if (partial->cursor == 0)
        end_partial(digest, partial);
}

bool digest_step(struct digest *digest) {
    if (digest_has_failed(digest))
        return false;
    if (partial_count(digest) > 0) {
        continue_partial(digest, partial_at(digest, 0));
        return true;
    }
    if (digest->scanning_db == store_database_count(digest->store))
        return false;
    digest->cursor = table_scan(store_database(digest->store, digest->scanning_db)->table, digest->cursor,
                                take_scanned, digest);
    digest->scanning_db += digest->cursor == 0;
    return true;
}

static bool has_passed(const struct digest *digest, unsigned db, uint64_t hash) {
    if (db != digest->scanning_db)
        return db < digest->scanning_db;
    return table_position(store_database(digest->store, db)->table, hash) < digest->cursor;
}

static void take_out_of_turn(struct digest *digest, unsigned db, struct bytes name) {
    uint64_t hash = store_hash(digest->store, name);
    uint64_t name_hash = hasher_hash(&digest->hasher, name);
    if (has_passed(digest, db, hash) || !is_chosen(digest, name_hash))
        return;
    if (digest->taken[db] == NULL)
        digest->taken[db] = name_set_create(store_hasher(digest->store), (uintptr_t)digest);
    if (!name_set_add(digest->taken[db], name))
        return;
    digest->taken_bytes += name_set_bytes_for(name);
    const struct entry *entry = store_find(digest->store, db, name, hash).entry;
    if (entry != NULL)
        take_entry(digest, db, entry, name_hash);
}

void digest_before_change(struct digest *digest, unsigned db, struct bytes name) {
    if (digest_has_failed(digest))
        return;
    take_out_of_turn(digest, db, name);
    for (size_t i = partial_count(digest); i-- > 0;)
        if (partial_at(digest, i)->row.db == db && bytes_equal(partial_at(digest, i)->row.name, name))
            end_partial(digest, partial_at(digest, i));
}

bool digest_has_failed(const struct digest *digest) {
    return digest->rows.size > max_row_bytes || digest->taken_bytes > max_taken_bytes;
}

struct bytes digest_sums(const struct digest *digest) {
    return (struct bytes){(const char *)digest->sums, sizeof digest->sums};
}

struct bytes digest_rows(const struct digest *digest) {
    return buffer_bytes(&digest->rows);
}

size_t digest_key_count(const struct digest *digest) {
    return digest->key_count;
}
