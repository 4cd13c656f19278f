/* A block has the field names of the item that began it, and then its items. Each is four varints and the
 * bytes that they measure:
 *
 *   ms less the block's base | sequence | size of names, 0 if they are the block's | size of values
 */
#include <assert.h>
#include <sys/param.h>

#include "node/base/memory.h"
#include "node/store/values/stream_changes.h"
#include "node/store/values/stream_layout.h"

enum { MAX_HEAD_BYTES = 4 * VARINT_MAX_BYTES };

struct block {
    struct stream_id last_id;
    uint64_t base_ms;
    uint32_t count, names_size;
    uint32_t start, end; /* Of the items. A trim moves the start, and no bytes. */
    uint32_t capacity;
    char data[];
};

enum { FULL_BLOCK_BYTES = 4 * KILOBYTE - sizeof(struct block) };

static struct block **blocks_of(const struct stream *stream) {
    return (struct block **)(void *)deque_data(&stream->blocks);
}

size_t stream_block_count(const struct stream *stream) {
    return stream->blocks.size / sizeof(struct block *);
}

static size_t block_bytes(const struct block *block) {
    return sizeof *block + block->capacity;
}

static struct bytes names_of(const struct block *block) {
    return (struct bytes){block->data, block->names_size};
}

/* Returns the offset of the next one. */
static uint32_t read_item(const struct block *block, uint32_t offset, struct stream_item *item) {
    uint64_t ms, sequence, names_size, values_size;
    const char *at = varint_read(varint_read(block->data + offset, &ms), &sequence);
    at = varint_read(varint_read(at, &names_size), &values_size);
    *item = (struct stream_item){{block->base_ms + ms, sequence},
                                 names_size != 0 ? (struct bytes){at, names_size} : names_of(block),
                                 {at + names_size, values_size}};
    return (uint32_t)(item->values.data + values_size - block->data);
}

static struct stream_id id_at(const struct block *block, uint32_t offset) {
    struct stream_item item;
    read_item(block, offset, &item);
    return item.id;
}

struct stream_span stream_block_span(const struct stream *stream, size_t index) {
    const struct block *block = blocks_of(stream)[index];
    return (struct stream_span){id_at(block, block->start), block->last_id};
}

struct stream_id stream_first_id(const struct stream *stream) {
    return stream->length > 0 ? stream_block_span(stream, 0).first : STREAM_ID_MIN;
}

struct stream_id stream_top_id(const struct stream *stream) {
    return stream->length > 0 ? blocks_of(stream)[stream_block_count(stream) - 1]->last_id : STREAM_ID_MIN;
}

size_t stream_blocks_before(const struct stream *stream, struct stream_id id) {
    struct block **blocks = blocks_of(stream);
    size_t low = 0, high = stream_block_count(stream);
    /* Most work is at one end or the other. */
    if (high == 0 || stream_id_is_before(blocks[high - 1]->last_id, id))
        return high;
    if (!stream_id_is_before(blocks[0]->last_id, id))
        return 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stream_id_is_before(blocks[middle]->last_id, id))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The first item that is not before an id, which is not past the block's last. */
struct position {
    struct stream_item item;
    uint32_t index, offset, next_offset;
    struct stream_id previous_id; /* Unless the index is 0. */
};

static struct position seek(const struct block *block, struct stream_id id) {
    struct position at = {.offset = block->start};
    for (;; at.index++, at.offset = at.next_offset, at.previous_id = at.item.id) {
        at.next_offset = read_item(block, at.offset, &at.item);
        if (!stream_id_is_before(at.item.id, id))
            return at;
    }
}

bool stream_find(const struct stream *stream, struct stream_id id, struct stream_item *item) {
    size_t index = stream_blocks_before(stream, id);
    if (index == stream_block_count(stream))
        return false;
    *item = seek(blocks_of(stream)[index], id).item;
    return stream_id_equal(item->id, id);
}

static void gather_offsets(struct stream_iterator *iterator) {
    const struct block *block = blocks_of(iterator->stream)[iterator->block];
    struct stream_item item;
    for (uint32_t offset = block->start, next; offset < block->end; offset = next) {
        next = read_item(block, offset, &item);
        if (stream_id_is_before(iterator->last, item.id))
            return;
        iterator->offsets[iterator->at++] = offset;
    }
}

void stream_iterate(struct stream_iterator *iterator, const struct stream *stream, struct stream_id first,
                    struct stream_id last, bool is_backward) {
    iterator->stream = stream;
    iterator->first = first;
    iterator->last = last;
    iterator->is_backward = is_backward;
    iterator->block = stream_blocks_before(stream, is_backward ? last : first);
    iterator->at = 0;
    if (iterator->block == stream_block_count(stream))
        return;
    if (is_backward)
        gather_offsets(iterator);
    else
        iterator->at = seek(blocks_of(stream)[iterator->block], first).offset;
}

static bool step_back(struct stream_iterator *iterator, struct stream_item *item) {
    if (iterator->at == 0) {
        if (iterator->block == 0)
            return false;
        iterator->block--;
        gather_offsets(iterator);
    }
    read_item(blocks_of(iterator->stream)[iterator->block], iterator->offsets[--iterator->at], item);
    return !stream_id_is_before(item->id, iterator->first);
}

bool stream_next(struct stream_iterator *iterator, struct stream_item *item) {
    if (iterator->is_backward)
        return step_back(iterator, item);
    if (iterator->block == stream_block_count(iterator->stream))
        return false;
    const struct block *block = blocks_of(iterator->stream)[iterator->block];
    iterator->at = read_item(block, MAX(iterator->at, block->start), item);
    if (iterator->at == block->end) {
        iterator->block++;
        iterator->at = 0;
    }
    return !stream_id_is_before(iterator->last, item->id);
}

size_t stream_measure_trim(const struct stream *stream, const struct stream_trim *trim,
                           struct stream_id *last) {
    size_t surplus = stream->length > trim->max_length ? stream->length - trim->max_length : 0, count = 0;
    struct block **block = blocks_of(stream), **end = block + stream_block_count(stream);
    for (; block < end; count += (*block++)->count) {
        size_t reach = count + (*block)->count;
        if ((reach > surplus && !stream_id_is_before((*block)->last_id, trim->min_id)) ||
            (trim->is_approximate && reach > trim->limit))
            break;
        *last = (*block)->last_id;
    }
    if (block == end || trim->is_approximate)
        return count;
    struct stream_item item;
    for (uint32_t offset = (*block)->start;; count++) {
        offset = read_item(*block, offset, &item);
        if (count >= surplus && !stream_id_is_before(item.id, trim->min_id))
            return count;
        *last = item.id;
    }
}

static void resize_block(struct stream *stream, struct block **block, size_t capacity) {
    size_t bytes = memory_rounded(sizeof **block + capacity);
    if (bytes == block_bytes(*block))
        return;
    stream->bytes += bytes - block_bytes(*block);
    *block = memory_resize(*block, bytes);
    (*block)->capacity = (uint32_t)(bytes - sizeof **block);
}

static void fit_block(struct stream *stream, struct block **place) {
    struct block *block = *place;
    if (block->start > block->names_size) {
        memmove(block->data + block->names_size, block->data + block->start, block->end - block->start);
        block->end -= block->start - block->names_size;
        block->start = block->names_size;
    }
    resize_block(stream, place, block->end);
}

/* The block before it is full, and is the best guess at how large this one will grow. */
static void insert_block(struct stream *stream, size_t index, const struct stream_item *item) {
    size_t capacity = item->names.size + item->values.size;
    if (index > 0) {
        fit_block(stream, &blocks_of(stream)[index - 1]);
        capacity = MAX(capacity, MIN(blocks_of(stream)[index - 1]->end, FULL_BLOCK_BYTES - MAX_HEAD_BYTES));
    }
    size_t bytes = memory_rounded(sizeof(struct block) + MAX_HEAD_BYTES + capacity);
    struct block *block = memory_allocate(bytes);
    uint32_t names_size = (uint32_t)item->names.size;
    *block = (struct block){.base_ms = item->id.ms,
                            .names_size = names_size,
                            .start = names_size,
                            .end = names_size,
                            .capacity = (uint32_t)(bytes - sizeof *block)};
    memcpy(block->data, item->names.data, names_size);
    stream->bytes += bytes;
    deque_splice(&stream->blocks, index * sizeof(struct block *), 0, sizeof(struct block *), SIZE_MAX);
    blocks_of(stream)[index] = block;
}

static void remove_blocks(struct stream *stream, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        struct block *block = blocks_of(stream)[i];
        stream->length -= block->count;
        stream->bytes -= block_bytes(block);
        free(block);
    }
    deque_splice(&stream->blocks, first * sizeof(struct block *), count * sizeof(struct block *), 0,
                 SIZE_MAX);
}

static bool has_room(const struct block *block, const struct stream_item *item) {
    return block->count < STREAM_BLOCK_ITEMS &&
           block->end + MAX_HEAD_BYTES + item->names.size + item->values.size <= FULL_BLOCK_BYTES;
}

bool stream_place_item(const struct stream *stream, const struct stream_item *item,
                       struct stream_place *place) {
    size_t before = stream_blocks_before(stream, item->id);
    bool fits = before > 0 && has_room(blocks_of(stream)[before - 1], item);
    *place = (struct stream_place){before - fits, !fits};
    return before == stream_block_count(stream) ||
           stream_id_is_before(item->id, stream_block_span(stream, before).first);
}

void stream_add_item(struct stream *stream, const struct stream_item *item) {
    struct stream_place place;
    bool has_place = stream_place_item(stream, item, &place);
    assert(has_place);
    if (place.is_new_block)
        insert_block(stream, place.block, item);
    struct block **slot = &blocks_of(stream)[place.block];
    size_t names_size = bytes_equal(item->names, names_of(*slot)) ? 0 : item->names.size;
    size_t needed = (*slot)->end + MAX_HEAD_BYTES + names_size + item->values.size;
    if (UNLIKELY(needed > (*slot)->capacity))
        resize_block(stream, slot, MAX(needed, MIN(2 * needed, FULL_BLOCK_BYTES)));

    struct block *block = *slot;
    char *at = varint_write(block->data + block->end, item->id.ms - block->base_ms);
    at = varint_write(varint_write(varint_write(at, item->id.sequence), names_size), item->values.size);
    if (names_size > 0)
        at = mempcpy(at, item->names.data, names_size);
    at = mempcpy(at, item->values.data, item->values.size);
    block->end = (uint32_t)(at - block->data);
    block->last_id = item->id;
    block->count++;
    stream->length++;
}

void stream_remove_item(struct stream *stream, struct stream_id id) {
    size_t index = stream_blocks_before(stream, id);
    if (index == stream_block_count(stream))
        return;
    struct block *block = blocks_of(stream)[index];
    struct position at = seek(block, id);
    if (!stream_id_equal(at.item.id, id))
        return;
    if (block->count == 1) {
        remove_blocks(stream, index, 1);
        return;
    }
    if (at.next_offset == block->end)
        block->last_id = at.previous_id;
    memmove(block->data + at.offset, block->data + at.next_offset, block->end - at.next_offset);
    block->end -= at.next_offset - at.offset;
    block->count--;
    stream->length--;
    if (block->end < block->capacity / 4)
        fit_block(stream, &blocks_of(stream)[index]);
}

void stream_remove_through(struct stream *stream, struct stream_id id) {
    struct stream_id kept = id;
    size_t whole =
        stream_id_increment(&kept) ? stream_blocks_before(stream, kept) : stream_block_count(stream);
    remove_blocks(stream, 0, whole);
    if (stream->length == 0)
        return;
    struct block *block = blocks_of(stream)[0];
    struct position at = seek(block, kept);
    block->start = at.offset;
    block->count -= at.index;
    stream->length -= at.index;
}

void stream_copy_items(struct stream *copy, const struct stream *stream) {
    copy->blocks = deque_create(stream->blocks.size + sizeof(struct block *), false);
    copy->blocks.size = stream->blocks.size;
    copy->length = stream->length;
    for (size_t i = 0; i < stream_block_count(stream); i++) {
        const struct block *block = blocks_of(stream)[i];
        blocks_of(copy)[i] = memcpy(memory_allocate(block_bytes(block)), block, sizeof *block + block->end);
        copy->bytes += block_bytes(block);
    }
}

void stream_release_items(struct stream *stream) {
    for (size_t i = 0; i < stream_block_count(stream); i++)
        free(blocks_of(stream)[i]);
    free(stream->blocks.block);
}
