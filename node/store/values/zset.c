#include "node/store/values/zset.h"

#include <assert.h>
#include <math.h>

#include "node/base/memory.h"
#include "node/store/values/value_kind.h"
#include "node/store/values/zset_order.h"
#include "node/store/values/zset_packed.h"
#include "node/store/values/zset_tree.h"

/* A sorted set that is too large to lie inside its entry. */
struct large_zset {
    struct table *table; /* Owns the members. */
    struct zset_tree tree;
    size_t member_bytes;
};

/* The caller gives it a table. */
static struct large_zset *large_create(void) {
    struct large_zset *zset = memory_allocate(sizeof *zset);
    *zset = (struct large_zset){.tree = zset_tree_create()};
    return zset;
}

static void large_destroy(void *value) {
    struct large_zset *zset = value;
    zset_tree_release(&zset->tree);
    table_destroy(zset->table, free);
    free(zset);
}

static size_t large_bytes(const void *value) {
    const struct large_zset *zset = value;
    return memory_rounded(sizeof *zset) + table_bytes(zset->table) + zset->tree.bytes + zset->member_bytes;
}

/* Also a visitor, which unpacks a small set. */
static bool large_put(void *value, struct bytes name, double score) {
    struct large_zset *zset = value;
    uint64_t hash = table_hash(zset->table, name);
    struct zset_member *member = table_find(zset->table, name, hash);
    if (member != NULL) {
        zset_tree_remove(&zset->tree, member);
        member->score = score;
    } else {
        member = zset_member_create(name, score);
        table_insert(zset->table, member, hash);
        zset->member_bytes += zset_member_bytes(name);
    }
    zset_tree_insert(&zset->tree, member);
    return true;
}

/* The name may be the member's own. */
static void large_remove(struct large_zset *zset, struct bytes name) {
    uint64_t hash = table_hash(zset->table, name);
    struct zset_member *member = table_find(zset->table, name, hash);
    if (member == NULL)
        return;
    zset_tree_remove(&zset->tree, member);
    table_remove(zset->table, member, hash);
    zset->member_bytes -= zset_member_bytes(name);
    free(member);
}

static void *copy_member(void *tree, const void *item) {
    const struct zset_member *member = item;
    struct zset_member *copy = zset_member_create(zset_member_name(member), member->score);
    zset_tree_insert(tree, copy);
    return copy;
}

static void *large_copy(const void *value) {
    const struct large_zset *zset = value;
    struct large_zset *copy = large_create();
    copy->table = table_copy(zset->table, copy_member, &copy->tree);
    copy->member_bytes = zset->member_bytes;
    return copy;
}

/* NULL if the set is packed. */
static struct large_zset *large_in(const struct entry *entry) {
    assert(entry->type == VALUE_ZSET);
    return entry_outside(entry);
}

size_t zset_count(const struct entry *entry) {
    if (entry == NULL)
        return 0;
    const struct large_zset *zset = large_in(entry);
    return zset != NULL ? table_count(zset->table) : zset_packed_count(entry);
}

bool zset_score(const struct entry *entry, struct bytes member, double *score) {
    if (entry == NULL)
        return false;
    const struct large_zset *zset = large_in(entry);
    if (zset == NULL)
        return zset_packed_rank(entry, member, &(size_t){0}, score);
    const struct zset_member *found = table_find(zset->table, member, table_hash(zset->table, member));
    if (found != NULL)
        *score = found->score;
    return found != NULL;
}

bool zset_rank(const struct entry *entry, struct bytes member, size_t *rank, double *score) {
    if (entry != NULL && large_in(entry) == NULL)
        return zset_packed_rank(entry, member, rank, score);
    if (!zset_score(entry, member, score))
        return false;
    struct zset_place place = place_of(member, *score);
    *rank = zset_count_before(entry, &place);
    return true;
}

size_t zset_count_before(const struct entry *entry, const struct zset_place *place) {
    if (entry == NULL)
        return 0;
    const struct large_zset *zset = large_in(entry);
    return zset != NULL ? zset_tree_count_before(&zset->tree, place) : zset_packed_count_before(entry, place);
}

void zset_visit(const struct entry *entry, struct zset_span span, zset_visitor *visit, void *context) {
    if (span.count == 0)
        return;
    const struct large_zset *zset = large_in(entry);
    if (zset != NULL)
        zset_tree_visit(&zset->tree, span, visit, context);
    else
        zset_packed_visit(entry, span, visit, context);
}

void zset_visit_all(const struct entry *entry, zset_visitor *visit, void *context) {
    zset_visit(entry, (struct zset_span){.count = zset_count(entry)}, visit, context);
}

struct scan {
    zset_visitor *visit;
    void *context;
};

static void visit_scanned(void *context, void *item) {
    const struct scan *scan = context;
    const struct zset_member *member = item;
    scan->visit(scan->context, zset_member_name(member), member->score);
}

uint32_t zset_scan(const struct entry *entry, uint32_t cursor, size_t count, zset_visitor *visit,
                   void *context) {
    if (entry != NULL && large_in(entry) != NULL)
        return table_scan_some(large_in(entry)->table, cursor, count, visit_scanned,
                               &(struct scan){visit, context});
    zset_visit_all(entry, visit, context);
    return 0;
}

static bool is_empty(const struct entry *entry) {
    return entry->is_outside ? zset_count(entry) == 0 : entry->inline_size == 0;
}

static bool accepts(const struct entry *entry, const struct change *change) {
    (void)entry;
    return !isnan(zset_score_from_bits(change->number));
}

static struct entry *put(struct entry *entry, struct bytes member, double score,
                         const struct value_context *context) {
    if (!entry->is_outside) {
        if (zset_packed_put(&entry, member, score))
            return entry;
        struct large_zset *zset = large_create();
        zset->table = table_create(&zset_member_kind, context->hasher, context->salt);
        zset_visit_all(entry, large_put, zset);
        entry = entry_set_outside(entry, zset);
    }
    large_put(large_in(entry), member, score);
    return entry;
}

static struct entry *edit(struct entry *entry, const struct change *change,
                          const struct value_context *context) {
    if (change->kind == CHANGE_ZSET_PUT)
        return put(entry, change->field, zset_score_from_bits(change->number), context);
    if (entry->is_outside)
        large_remove(large_in(entry), change->field);
    else
        zset_packed_remove(&entry, change->field);
    return entry;
}

struct chunk {
    const struct change *to;
    struct recorder *recorder;
};

static bool record_member(void *context, struct bytes member, double score) {
    const struct chunk *chunk = context;
    recorder_add(chunk->recorder, &(struct change){.kind = CHANGE_ZSET_PUT,
                                                   .db = chunk->to->db,
                                                   .key = chunk->to->key,
                                                   .field = member,
                                                   .number = zset_score_bits(score)});
    return true;
}

/* The cursor is a scan's: a new score changes a member's rank, but not its position in the table. */
static uint64_t record(const struct entry *entry, uint64_t cursor, const struct change *to,
                       struct recorder *recorder) {
    size_t goal = recorder_size(recorder) + SNAPSHOT_CHUNK_BYTES;
    do
        cursor = zset_scan(entry, (uint32_t)cursor, 1, record_member, &(struct chunk){to, recorder});
    while (cursor != 0 && recorder_size(recorder) < goal);
    return cursor;
}

static const struct table *large_members(const void *value) {
    return ((const struct large_zset *)value)->table;
}

const struct value_kind zset_kind = {
    .name = "zset",
    .inline_encoding = "packed",
    .outside_encoding = "btree",
    .large_bytes = 16 * KILOBYTE,
    .destroy = large_destroy,
    .copy = large_copy,
    .bytes = large_bytes,
    .members = large_members,
    .is_empty = is_empty,
    .accepts = accepts,
    .edit = edit,
    .record = record,
};
