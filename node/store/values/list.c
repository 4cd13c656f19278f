/* A short list lies in its entry, as a count of two bytes and a run. A long one is in chunks. */
#include "node/store/values/list.h"

#include <assert.h>

#include "node/store/values/chunks.h"
#include "node/store/values/list_snapshot.h"
#include "node/store/values/value_kind.h"

/* An edit at the head of an inline list moves all of it. */
enum { MAX_INLINE_BYTES = 4096, COUNT_BYTES = sizeof(uint16_t) };

static struct run inline_run(const struct entry *entry) {
    struct bytes bytes = entry_inline(entry);
    if (bytes.size == 0)
        return (struct run){bytes.data, bytes.data, 0};
    uint16_t count;
    memcpy(&count, bytes.data, sizeof count);
    return (struct run){bytes.data + COUNT_BYTES, bytes.data + bytes.size, count};
}

size_t list_length(const struct entry *entry) {
    assert(entry->type == VALUE_LIST);
    return entry->is_outside ? chunks_length(entry_outside(entry)) : inline_run(entry).count;
}

struct list_iterator list_iterate(const struct entry *entry, size_t index) {
    assert(entry->type == VALUE_LIST);
    const struct chunks *chunks = entry_outside(entry);
    size_t chunk = chunks != NULL ? chunks_find(chunks, &index) : 0;
    struct run run = chunks != NULL ? chunks_run(chunks, chunk) : inline_run(entry);
    return (struct list_iterator){run.start, run.start + run_locate(run, index, 0).offset, run.end, chunks,
                                  chunk};
}

static bool enter_neighbour(struct list_iterator *iterator, bool backward) {
    if (iterator->chunks == NULL || iterator->chunk == (backward ? 0 : chunks_count(iterator->chunks) - 1))
        return false;
    struct run run = chunks_run(iterator->chunks, backward ? --iterator->chunk : ++iterator->chunk);
    iterator->start = run.start;
    iterator->at = backward ? run.end : run.start;
    iterator->end = run.end;
    return true;
}

/* Returns the element that it stepped over, or NULL. */
static inline const char *step(struct list_iterator *iterator, bool backward) {
    if (iterator->at == (backward ? iterator->start : iterator->end) && !enter_neighbour(iterator, backward))
        return NULL;
    const char *from = iterator->at;
    iterator->at = backward ? run_back(iterator->start, from) : run_skip(from);
    return backward ? iterator->at : from;
}

bool list_next(struct list_iterator *iterator, struct element *element) {
    if (iterator->at == iterator->end && !enter_neighbour(iterator, false))
        return false;
    iterator->at = run_read(iterator->at, element);
    return true;
}

bool list_previous(struct list_iterator *iterator, struct element *element) {
    const char *at = step(iterator, true);
    if (at != NULL)
        element_read(at, element);
    return at != NULL;
}

size_t list_search(struct list_iterator *iterator, const struct encoded_element *wanted, size_t limit,
                   bool backward) {
    size_t passed = 0;
    while (passed < limit && !element_is_at(step(iterator, backward), wanted))
        passed++;
    return passed;
}

static bool is_empty(const struct entry *entry) {
    return list_length(entry) == 0;
}

static bool accepts(const struct entry *entry, const struct change *change) {
    size_t length = entry != NULL ? list_length(entry) : 0;
    if (change->kind == CHANGE_LIST_INSERT)
        return change->number <= length && length < LIST_MAX_LENGTH;
    return change->number < length && change->count <= length - change->number;
}

static void edit_chunks(struct chunks *chunks, const struct change *change,
                        const struct encoded_element *element, struct worker *reclaimer) {
    switch (change->kind) {
    case CHANGE_LIST_INSERT:
        chunks_insert(chunks, change->number, element);
        break;
    case CHANGE_LIST_REPLACE:
        chunks_replace(chunks, change->number, element);
        break;
    case CHANGE_LIST_REMOVE:
        chunks_remove(chunks, change->number, change->count, reclaimer);
        break;
    default:
        chunks_remove_equal(chunks, change->number, change->count, element);
    }
}

/* Added is the size of the element if the change writes it, and otherwise 0. */
static struct entry *edit_inline(struct entry *entry, const struct change *change,
                                 const struct encoded_element *element, size_t added) {
    struct run run = inline_run(entry);
    size_t covered = change->kind == CHANGE_LIST_REPLACE ? 1 : change->count;
    struct extent removed = run_locate(run, change->number, covered);
    if (change->kind == CHANGE_LIST_REMOVE_EQUAL)
        removed = run_filter(entry_inline_room(entry) + COUNT_BYTES, removed, element, &run.count);
    else
        run.count = run.count - covered + (added > 0);

    if (entry->inline_size == 0)
        entry = entry_resize_inline(entry, COUNT_BYTES + added);
    else
        entry = entry_splice_inline(entry, COUNT_BYTES + removed.offset, removed.size, added);
    memcpy(entry_inline_room(entry), &(uint16_t){(uint16_t)run.count}, COUNT_BYTES);
    if (added > 0)
        run_write(entry_inline_room(entry) + COUNT_BYTES + removed.offset, element);
    return entry;
}

static struct entry *edit(struct entry *entry, const struct change *change,
                          const struct value_context *context) {
    struct encoded_element element = {0};
    if (change->kind != CHANGE_LIST_REMOVE)
        element = element_encode(change->value);
    if (!entry->is_outside) {
        bool writes = change->kind == CHANGE_LIST_INSERT || change->kind == CHANGE_LIST_REPLACE;
        size_t added = writes ? run_element_bytes(&element) : 0;
        if (entry->inline_size + added <= MAX_INLINE_BYTES || !writes)
            return edit_inline(entry, change, &element, added);
        entry = entry_set_outside(entry, chunks_create(inline_run(entry)));
    }
    edit_chunks(entry_outside(entry), change, &element, context->reclaimer);
    return entry;
}

static void *copy(const void *chunks) {
    return chunks_copy(chunks);
}

static size_t bytes(const void *chunks) {
    return chunks_bytes(chunks);
}

const struct value_kind list_kind = {
    .name = "list",
    .inline_encoding = "packed",
    .outside_encoding = "chunked",
    .large_bytes = CHUNKS_LARGE_BYTES,
    .destroy = chunks_destroy,
    .copy = copy,
    .bytes = bytes,
    .is_empty = is_empty,
    .accepts = accepts,
    .edit = edit,
    .record = list_record,
    .follow = list_follow,
};
