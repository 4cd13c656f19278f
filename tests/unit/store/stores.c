#include "tests/unit/store/stores.h"

#include <inttypes.h>

#include "node/base/memory.h"
#include "node/store/replay.h"
#include "node/store/values/string.h"
#include "node/store/values/value_kind.h"
#include "tests/unit/unit.h"

struct test_store *test_store_create(uint64_t seed) {
    struct test_store *subject = memory_allocate(sizeof *subject);
    subject->hasher = hasher_from_seed(seed);
    subject->reclaimer = worker_create("reclaimer");
    subject->store = store_create(&(struct store_options){
        .database_count = TEST_DATABASES, .hasher = &subject->hasher, .reclaimer = subject->reclaimer});
    subject->keyspace = (struct keyspace){.store = subject->store,
                                          .now_ms = TEST_START_MS,
                                          .may_expire = true,
                                          .touches = true,
                                          .random = {seed}};
    return subject;
}

void test_store_destroy(struct test_store *subject) {
    keyspace_release(&subject->keyspace);
    store_destroy(subject->store);
    worker_destroy(subject->reclaimer);
    free(subject);
}

void test_store_set(struct test_store *subject, struct bytes name, struct bytes value, uint64_t deadline_ms) {
    struct key key = keyspace_find(&subject->keyspace, name, FIND_WRITE);
    keyspace_set_string(&subject->keyspace, &key, value, deadline_ms, CAUSE_SET);
}

static int compare_changes(const void *a, const void *b) {
    const struct buffer *first = a, *second = b;
    if (first->size != second->size)
        return first->size < second->size ? -1 : 1;
    return memcmp(first->data, second->data, first->size);
}

static void keep_change(void *context, const struct change *change, const struct entry *entry) {
    (void)entry;
    struct buffer *text = BUFFER_PUSH(context, struct buffer);
    *text = (struct buffer){0};
    buffer_printf(text, "%d %" PRIu64 " %" PRIu64 " %zu ", change->kind, change->number, change->count,
                  change->field.size);
    if (change->field.size > 0)
        buffer_append(text, change->field);
    if (change->value.size > 0)
        buffer_append(text, change->value);
}

/* The changes that a snapshot would build the value from, each as a buffer. They are sorted, since equal sets
 * may lie in different orders. */
static struct buffer describe(const struct entry *entry) {
    struct buffer changes = {0};
    struct hasher hasher = hasher_from_seed(1);
    struct worker *reclaimer = worker_create("reclaimer");
    struct store *store =
        store_create(&(struct store_options){.database_count = 1,
                                             .hasher = &hasher,
                                             .reclaimer = reclaimer,
                                             .observer = {.context = &changes, .changing = keep_change}});
    struct recorder recorder = {0};
    uint64_t cursor = 0;
    do
        cursor =
            value_kind_of(entry->type)->record(entry, cursor, &(struct change){.key = BYTES("")}, &recorder);
    while (cursor != 0);
    assert_null(replay(store, recorder_take(&recorder), 0));
    recorder_release(&recorder);
    store_destroy(store);
    worker_destroy(reclaimer);
    assert_true(changes.size > 0);
    qsort(changes.data, BUFFER_COUNT(&changes, struct buffer), sizeof(struct buffer), compare_changes);
    return changes;
}

static void assert_collections_equal(const struct entry *expected, const struct entry *actual) {
    struct buffer ours = describe(expected), theirs = describe(actual);
    assert_int_equal(theirs.size, ours.size);
    for (size_t i = 0; i < BUFFER_COUNT(&ours, struct buffer); i++) {
        struct buffer *our = &BUFFER_ITEMS(&ours, struct buffer)[i],
                      *their = &BUFFER_ITEMS(&theirs, struct buffer)[i];
        assert_int_equal(compare_changes(their, our), 0);
        buffer_release(our);
        buffer_release(their);
    }
    buffer_release(&ours);
    buffer_release(&theirs);
}

static void assert_has_equal(void *other, const struct entry *entry) {
    const struct entry *twin = keyspace_find(other, entry_key(entry), FIND_PEEK).entry;
    assert_non_null(twin);
    assert_int_equal(twin->deadline_ms, entry->deadline_ms);
    assert_int_equal(twin->type, entry->type);
    if (entry->type == VALUE_STRING)
        assert_true(bytes_equal(entry_string(twin), entry_string(entry)));
    else
        assert_collections_equal(entry, twin);
}

void assert_stores_equal(struct test_store *expected, struct test_store *actual) {
    assert_int_equal(store_wall_offset_ms(actual->store), store_wall_offset_ms(expected->store));
    for (unsigned db = 0; db < TEST_DATABASES; db++) {
        struct database_summary ours = store_summarize(expected->store, db, 0);
        struct database_summary theirs = store_summarize(actual->store, db, 0);
        assert_memory_equal(&theirs, &ours, sizeof ours);
        /* At time 0 nothing is due. */
        struct keyspace keys = {.store = expected->store, .db = db};
        struct keyspace other = {.store = actual->store, .db = db};
        assert_int_equal(keyspace_scan(&keys, 0, SIZE_MAX, assert_has_equal, &other), 0);
    }
}
