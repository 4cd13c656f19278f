#include "deploy/tool/verify/comparison.h"

#include "node/base/memory.h"

/* Bounds the nodes' replies when very much differs. */
enum { ENOUGH_LISTED_KEYS = 50000, NUMBER_TEXT_BYTES = 24 };

static struct digest_row copy_key(const struct digest_row *row) {
    return (struct digest_row){
        .db = row->db, .type = row->type, .name = {memory_copy_text(row->name), row->name.size}};
}

static void note(struct comparison *comparison, size_t node, const struct digest_row *row, const char *what) {
    *BUFFER_PUSH(&comparison->differences, struct difference) =
        (struct difference){copy_key(row), node, what};
}

static void compare_key(struct comparison *comparison, size_t node, const struct digest_row *own,
                        const struct digest_row *other) {
    if (own->type != other->type)
        note(comparison, node, own, "has another type");
    else if (own->has_value && other->has_value && own->value != other->value)
        note(comparison, node, own, "has another value");
    else if (own->deadline_ms != other->deadline_ms)
        note(comparison, node, own, "has another deadline");
    else if (!own->has_value || !other->has_value)
        *BUFFER_PUSH(&comparison->busy_keys, struct digest_row) = copy_key(own);
}

/* Unless every key has a row, one without a partner may just be small on the other node. The sums show it. */
static void compare_lists(struct comparison *comparison, const struct panel *panel, size_t node,
                          bool lists_all) {
    const struct buffer *own_rows = &panel->nodes[0].rows, *other_rows = &panel->nodes[node].rows;
    const struct digest_row *own = BUFFER_ITEMS(own_rows, struct digest_row);
    const struct digest_row *other = BUFFER_ITEMS(other_rows, struct digest_row);
    size_t own_count = BUFFER_COUNT(own_rows, struct digest_row);
    size_t other_count = BUFFER_COUNT(other_rows, struct digest_row);
    for (size_t i = 0, j = 0; i < own_count || j < other_count;) {
        int order = (i == own_count) - (j == other_count);
        if (order == 0)
            order = compare_rows(&own[i], &other[j]);
        if (order == 0)
            compare_key(comparison, node, &own[i], &other[j]);
        else if (lists_all)
            note(comparison, node, order < 0 ? &own[i] : &other[j],
                 order < 0 ? "is missing" : "is not on the primary");
        i += order <= 0;
        j += order >= 0;
    }
}

static void compare_replicas(struct comparison *comparison, const struct panel *panel, bool lists_all) {
    for (size_t node = 1; node < panel->count; node++)
        compare_lists(comparison, panel, node, lists_all);
}

static bool is_unequal(const struct panel *panel, size_t bucket) {
    size_t offset = bucket * sizeof(uint64_t);
    for (size_t node = 1; node < panel->count; node++)
        if (memcmp(panel->nodes[0].sums.data + offset, panel->nodes[node].sums.data + offset,
                   sizeof(uint64_t)) != 0)
            return true;
    return false;
}

static size_t most_keys(const struct panel *panel) {
    size_t most = 0;
    for (size_t node = 0; node < panel->count; node++)
        if (panel->nodes[node].key_count > most)
            most = panel->nodes[node].key_count;
    return most;
}

static bool search_buckets(struct comparison *comparison, struct panel *panel) {
    size_t limit = 1 + ENOUGH_LISTED_KEYS / (1 + most_keys(panel) / DIGEST_BUCKETS);
    char(*texts)[NUMBER_TEXT_BYTES] = memory_allocate(limit * sizeof *texts);
    struct bytes *words = memory_allocate(limit * sizeof *words);
    size_t count = 0;
    for (size_t bucket = 0; bucket < DIGEST_BUCKETS; bucket++) {
        if (!is_unequal(panel, bucket) || comparison->unequal_count++ >= limit)
            continue;
        snprintf(texts[count], sizeof *texts, "%zu", bucket);
        words[count] = bytes_from_text(texts[count]);
        count++;
    }
    bool has_run = count == 0 || panel_digest(panel, "BUCKETS", words, count);
    if (has_run && count > 0) {
        compare_replicas(comparison, panel, true);
        comparison->listed_count = count;
    }
    free(words);
    free(texts);
    return has_run;
}

/* For items that start with a key. */
static void sort_and_drop_repeats(struct buffer *items, size_t item_size,
                                  int (*compare)(const void *, const void *)) {
    if (items->size == 0)
        return;
    qsort(items->data, items->size / item_size, item_size, compare);
    size_t kept = item_size;
    for (size_t at = item_size; at < items->size; at += item_size) {
        if (compare(items->data + kept - item_size, items->data + at) == 0) {
            free((void *)((struct digest_row *)(void *)(items->data + at))->name.data);
        } else {
            memmove(items->data + kept, items->data + at, item_size);
            kept += item_size;
        }
    }
    items->size = kept;
}

static bool compare_busy_keys(struct comparison *comparison, struct panel *panel) {
    sort_and_drop_repeats(&comparison->busy_keys, sizeof(struct digest_row), compare_rows);
    size_t count = BUFFER_COUNT(&comparison->busy_keys, struct digest_row);
    for (size_t i = 0; i < count; i++) {
        struct digest_row key = BUFFER_ITEMS(&comparison->busy_keys, struct digest_row)[i];
        char db[NUMBER_TEXT_BYTES];
        snprintf(db, sizeof db, "%zu", (size_t)key.db);
        if (!panel_digest(panel, "KEY", (struct bytes[]){bytes_from_text(db), key.name}, 2))
            return false;
        compare_replicas(comparison, panel, true);
    }
    return true;
}

static int compare_differences(const void *a, const void *b) {
    const struct difference *first = a, *second = b;
    if (first->node != second->node)
        return first->node < second->node ? -1 : 1;
    return compare_rows(&first->key, &second->key);
}

bool comparison_run(struct comparison *comparison, struct panel *panel) {
    if (!panel_digest(panel, "ALL", NULL, 0))
        return false;
    comparison->key_count = panel->nodes[0].key_count;
    compare_replicas(comparison, panel, false);
    bool has_finished = search_buckets(comparison, panel) && compare_busy_keys(comparison, panel);
    sort_and_drop_repeats(&comparison->differences, sizeof(struct difference), compare_differences);
    return has_finished;
}

void comparison_release(struct comparison *comparison) {
    for (size_t i = 0; i < BUFFER_COUNT(&comparison->differences, struct difference); i++)
        free((void *)BUFFER_ITEMS(&comparison->differences, struct difference)[i].key.name.data);
    for (size_t i = 0; i < BUFFER_COUNT(&comparison->busy_keys, struct digest_row); i++)
        free((void *)BUFFER_ITEMS(&comparison->busy_keys, struct digest_row)[i].name.data);
    buffer_release(&comparison->differences);
    buffer_release(&comparison->busy_keys);
}
