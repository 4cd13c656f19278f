#include "node/store/values/chunks.h"

#include <assert.h>

#include "node/base/macros.h"
#include "node/base/memory.h"
#include "node/store/values/deque.h"

struct chunk {
    struct deque bytes;
    uint32_t count;
    /* Of its first element. Only differences matter, and they may wrap, so an edit renumbers just the chunks
     * between it and the nearer end. */
    uint32_t position;
};

struct chunks {
    struct deque directory; /* Of struct chunk. */
    size_t length;
    size_t block_bytes; /* The capacities of all chunks. */
};

static struct chunk *chunk_at(const struct chunks *chunks, size_t chunk) {
    return (struct chunk *)(void *)deque_data(&chunks->directory) + chunk;
}

size_t chunks_count(const struct chunks *chunks) {
    return chunks->directory.size / sizeof(struct chunk);
}

size_t chunks_length(const struct chunks *chunks) {
    return chunks->length;
}

size_t chunks_bytes(const struct chunks *chunks) {
    return memory_rounded(sizeof *chunks) + chunks->directory.capacity + chunks->block_bytes;
}

static struct run run_of(const struct chunk *chunk) {
    const char *start = deque_data(&chunk->bytes);
    return (struct run){start, start + chunk->bytes.size, chunk->count};
}

struct run chunks_run(const struct chunks *chunks, size_t chunk) {
    return run_of(chunk_at(chunks, chunk));
}

size_t chunks_find(const struct chunks *chunks, size_t *index) {
    assert(*index <= chunks->length);
    const struct chunk *all = chunk_at(chunks, 0);
    if (*index < all[0].count)
        return 0;
    size_t found = chunks_count(chunks) - 1;
    if (*index < chunks->length - all[found].count) {
        size_t beyond = found;
        for (found = 0; beyond - found > 1;) {
            size_t middle = (found + beyond) / 2;
            if (all[middle].position - all[0].position <= *index)
                found = middle;
            else
                beyond = middle;
        }
    }
    *index -= all[found].position - all[0].position;
    return found;
}

static struct chunk *splice_directory(struct chunks *chunks, size_t at, size_t removed, size_t added) {
    const size_t size = sizeof(struct chunk);
    return (void *)deque_splice(&chunks->directory, at * size, removed * size, added * size, SIZE_MAX);
}

static struct chunk *add_chunk(struct chunks *chunks, size_t at, struct deque bytes, size_t count) {
    struct chunk *chunk = splice_directory(chunks, at, 0, 1);
    *chunk = (struct chunk){.bytes = bytes, .count = (uint32_t)count};
    chunks->block_bytes += bytes.capacity;
    return chunk;
}

static char *splice(struct chunks *chunks, struct chunk *chunk, struct extent removed, size_t added) {
    chunks->block_bytes -= chunk->bytes.capacity;
    char *room = deque_splice(&chunk->bytes, removed.offset, removed.size, added, RUN_MAX_SHARED_BYTES);
    chunks->block_bytes += chunk->bytes.capacity;
    return room;
}

static void fit(struct chunks *chunks, struct chunk *chunk) {
    chunks->block_bytes -= chunk->bytes.capacity;
    deque_fit(&chunk->bytes);
    chunks->block_bytes += chunk->bytes.capacity;
}

static struct chunks *create_bare(size_t chunk_count) {
    struct chunks *chunks = memory_allocate(sizeof *chunks);
    *chunks = (struct chunks){.directory = deque_create(chunk_count * sizeof(struct chunk), false)};
    return chunks;
}

static struct deque copy_bytes(const char *start, size_t size) {
    struct deque bytes = deque_create(size, false);
    memcpy(deque_splice(&bytes, 0, 0, size, SIZE_MAX), start, size);
    return bytes;
}

struct chunks *chunks_create(struct run run) {
    struct chunks *chunks = create_bare(1);
    add_chunk(chunks, 0, copy_bytes(run.start, (size_t)(run.end - run.start)), run.count);
    chunks->length = run.count;
    return chunks;
}

struct chunks *chunks_copy(const struct chunks *chunks) {
    struct chunks *copy = create_bare(chunks_count(chunks));
    for (size_t i = 0; i < chunks_count(chunks); i++) {
        const struct chunk *chunk = chunk_at(chunks, i);
        add_chunk(copy, i, deque_copy(&chunk->bytes), chunk->count)->position = chunk->position;
    }
    copy->length = chunks->length;
    return copy;
}

void chunks_destroy(void *chunks) {
    for (size_t i = 0; i < chunks_count(chunks); i++)
        free(chunk_at(chunks, i)->bytes.block);
    free(((struct chunks *)chunks)->directory.block);
    free(chunks);
}

/* After the chunks from first to before end have changed. */
static void renumber(struct chunks *chunks, size_t first, size_t end) {
    struct chunk *all = chunk_at(chunks, 0);
    size_t count = chunks_count(chunks);
    if (end < count && first <= count - end)
        for (size_t i = end; i-- > 0;)
            all[i].position = all[i + 1].position - all[i].count;
    else
        for (size_t i = first > 0 ? first : 1; i < count; i++)
            all[i].position = all[i - 1].position + all[i - 1].count;
}

static bool can_join(const struct chunk *left, const struct chunk *right) {
    return left->count == 0 || right->count == 0 ||
           left->bytes.size + right->bytes.size <= RUN_MAX_SHARED_BYTES;
}

/* Frees the right one's bytes. */
static void join(struct chunks *chunks, struct chunk *left, struct chunk *right) {
    if (left->count == 0) {
        struct chunk empty = *left;
        *left = *right;
        *right = empty;
    }
    size_t size = right->bytes.size;
    memcpy(splice(chunks, left, (struct extent){left->bytes.size, 0}, size), deque_data(&right->bytes), size);
    left->count += right->count;
    chunks->block_bytes -= right->bytes.capacity;
    free(right->bytes.block);
}

/* Like renumber(), but first joins those chunks with each other and their neighbours where two fit in one. */
static void tidy(struct chunks *chunks, size_t first, size_t end) {
    first -= first > 0;
    end += end < chunks_count(chunks);
    struct chunk *all = chunk_at(chunks, 0);
    size_t kept_end = first + 1;
    for (size_t i = first + 1; i < end; i++) {
        if (can_join(&all[kept_end - 1], &all[i]))
            join(chunks, &all[kept_end - 1], &all[i]);
        else
            all[kept_end++] = all[i];
    }
    splice_directory(chunks, kept_end, end - kept_end, 0);
    renumber(chunks, first, kept_end);
}

/* Moves the elements from the index on to a new chunk after this one. */
static void split(struct chunks *chunks, size_t at, size_t index) {
    struct chunk *chunk = chunk_at(chunks, at);
    size_t count = chunk->count - index;
    struct extent moved = run_locate(run_of(chunk), index, count);
    struct deque bytes = copy_bytes(deque_data(&chunk->bytes) + moved.offset, moved.size);
    splice(chunks, chunk, moved, 0);
    chunk->count = (uint32_t)index;
    add_chunk(chunks, at + 1, bytes, count);
}

/* For an element that does not fit in the chunk that has its index. */
static void insert_apart(struct chunks *chunks, size_t at, size_t index,
                         const struct encoded_element *element) {
    if (index > 0 && index < chunk_at(chunks, at)->count)
        split(chunks, at, index);
    fit(chunks, chunk_at(chunks, at));
    size_t size = run_element_bytes(element);
    size_t place = at + (index > 0);
    /* A chunk at an end will probably fill, and a list that is long can spare the room to save it regrowing.
     */
    size_t room = place == 0 || place == chunks_count(chunks) ? chunks->block_bytes / 32 : 0;
    room = room < RUN_MAX_SHARED_BYTES ? room : RUN_MAX_SHARED_BYTES;
    struct chunk *chunk = add_chunk(chunks, place, deque_create(size > room ? size : room, place == 0), 1);
    run_write(splice(chunks, chunk, (struct extent){0}, size), element);
    size_t end = at + 3;
    tidy(chunks, at, end < chunks_count(chunks) ? end : chunks_count(chunks));
}

void chunks_insert(struct chunks *chunks, size_t index, const struct encoded_element *element) {
    size_t at = chunks_find(chunks, &index);
    struct chunk *chunk = chunk_at(chunks, at);
    size_t size = run_element_bytes(element);
    chunks->length++;
    if (UNLIKELY(chunk->bytes.size + size > RUN_MAX_SHARED_BYTES)) {
        insert_apart(chunks, at, index, element);
        return;
    }
    run_write(splice(chunks, chunk, run_locate(run_of(chunk), index, 0), size), element);
    chunk->count++;
    renumber(chunks, at, at + 1);
}

void chunks_replace(struct chunks *chunks, size_t index, const struct encoded_element *element) {
    size_t index_in_chunk = index;
    struct chunk *chunk = chunk_at(chunks, chunks_find(chunks, &index_in_chunk));
    struct extent old = run_locate(run_of(chunk), index_in_chunk, 1);
    size_t size = run_element_bytes(element);
    if (chunk->bytes.size - old.size + size <= RUN_MAX_SHARED_BYTES) {
        run_write(splice(chunks, chunk, old, size), element);
    } else {
        chunks_remove(chunks, index, 1, NULL);
        chunks_insert(chunks, index, element);
    }
}

/* Removes as many of count elements as the chunk has from the index on, and returns how many. */
static size_t cut(struct chunks *chunks, size_t at, size_t index, size_t count) {
    struct chunk *chunk = chunk_at(chunks, at);
    count = count < chunk->count - index ? count : chunk->count - index;
    splice(chunks, chunk, run_locate(run_of(chunk), index, count), 0);
    chunk->count -= (uint32_t)count;
    return count;
}

/* Removes the whole chunks that count elements cover, but never the last, and returns how many they had. */
static size_t drop(struct chunks *chunks, size_t first, size_t count, struct worker *reclaimer) {
    size_t end = first, dropped = 0;
    while (end + 1 < chunks_count(chunks) && dropped + chunk_at(chunks, end)->count <= count)
        dropped += chunk_at(chunks, end++)->count;
    if (end == first)
        return 0;
    struct chunks *rubble = create_bare(end - first);
    for (size_t i = first; i < end; i++)
        add_chunk(rubble, i - first, chunk_at(chunks, i)->bytes, 0);
    splice_directory(chunks, first, end - first, 0);
    chunks->block_bytes -= rubble->block_bytes;
    if (reclaimer != NULL && rubble->block_bytes >= CHUNKS_LARGE_BYTES)
        worker_submit(reclaimer, chunks_destroy, rubble);
    else
        chunks_destroy(rubble);
    return dropped;
}

void chunks_remove(struct chunks *chunks, size_t index, size_t count, struct worker *reclaimer) {
    bool is_at_an_end = index == 0 || index + count == chunks->length;
    size_t at = chunks_find(chunks, &index);
    chunks->length -= count;
    count -= cut(chunks, at, index, count);
    if (count > 0) {
        count -= drop(chunks, at + 1, count, reclaimer);
        cut(chunks, at + 1, 0, count);
        tidy(chunks, at, at + 2);
    } else if (is_at_an_end && chunk_at(chunks, at)->count > 0) {
        renumber(chunks, at, at + 1);
    } else {
        tidy(chunks, at, at + 1);
    }
}

void chunks_remove_equal(struct chunks *chunks, size_t index, size_t count,
                         const struct encoded_element *element) {
    size_t first = chunks_find(chunks, &index), end = first;
    do {
        struct chunk *chunk = chunk_at(chunks, end++);
        size_t examined = count < chunk->count - index ? count : chunk->count - index;
        size_t left = chunk->count;
        struct extent extent = run_locate(run_of(chunk), index, examined);
        splice(chunks, chunk, run_filter(deque_data(&chunk->bytes), extent, element, &left), 0);
        chunks->length -= chunk->count - left;
        chunk->count = (uint32_t)left;
        count -= examined;
        index = 0;
    } while (count > 0);
    tidy(chunks, first, end);
}
