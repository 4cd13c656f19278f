#include "tests/unit/store/stores.h"

#include "node/base/memory.h"
#include "node/store/values/string.h"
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

static void assert_has_equal(void *other, const struct entry *entry) {
    const struct entry *twin = keyspace_find(other, entry_key(entry), FIND_PEEK).entry;
    assert_non_null(twin);
    assert_int_equal(twin->deadline_ms, entry->deadline_ms);
    assert_true(bytes_equal(entry_string(twin), entry_string(entry)));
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
