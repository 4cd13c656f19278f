#include "node/store/overdue.h"

#include "node/store/database.h"

/* In buckets. The databases share it. */
enum { EFFORT = 512 };

static bool may_have_due(const struct store *store, unsigned db, uint64_t now_ms) {
    return deadline_is_due(table_earliest(store_database(store, db)->table), now_ms);
}

size_t overdue_count(const struct store *store, uint64_t now_ms) {
    size_t suspect_count = 0, due_count = 0;
    for (unsigned db = 0; db < store_database_count(store); db++)
        suspect_count += may_have_due(store, db, now_ms);
    if (suspect_count == 0)
        return 0;
    for (unsigned db = 0; db < store_database_count(store); db++)
        if (may_have_due(store, db, now_ms))
            due_count +=
                table_estimate_due(store_database(store, db)->table, now_ms, EFFORT / suspect_count + 1);
    return due_count;
}
