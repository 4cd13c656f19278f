#include "node/commands/sketch.h"

#include <endian.h>
#include <sys/param.h>

#include "node/commands/cardinality.h"

enum {
    INDEX_BITS = 14,
    RANK_BITS = 6,
    RANK_MASK = (1 << RANK_BITS) - 1,
    MAX_RANK = 64 - INDEX_BITS + 1,
    HEADER_BYTES = 16,
    LAYOUT_BYTE = 4,
    DENSE_BYTES = HEADER_BYTES + SKETCH_REGISTERS * RANK_BITS / 8,
    MAX_SPARSE_BYTES = 3000,
    LONG_ZEROES = 0x40,
    VALUES = 0x80,
    MAX_SHORT_ZEROES = 64,
    MAX_VALUES = 4,
    MAX_SPARSE_RANK = 32,
    MAX_GROWTH_BYTES = 3, /* Long zeroes become a value between two such runs. */
};

enum layout { DENSE, SPARSE };

static uint64_t little_endian(const char *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return le64toh(word);
}

/* MurmurHash64A under the format's seed. */
static uint64_t hash_of(struct bytes element) {
    const uint64_t multiplier = 0xc6a4a7935bd1e995;
    const int shift = 47;
    uint64_t hash = 0xadc83b19 ^ element.size * multiplier;
    for (; element.size >= sizeof hash; element.data += sizeof hash, element.size -= sizeof hash) {
        uint64_t word = little_endian(element.data, sizeof hash) * multiplier;
        hash = (hash ^ (word ^ word >> shift) * multiplier) * multiplier;
    }
    if (element.size > 0)
        hash = (hash ^ little_endian(element.data, element.size)) * multiplier;
    hash = (hash ^ hash >> shift) * multiplier;
    return hash ^ hash >> shift;
}

struct sighting sighting_of(struct bytes element) {
    uint64_t hash = hash_of(element);
    int zeroes = __builtin_ctzll(hash >> INDEX_BITS | UINT64_C(1) << (MAX_RANK - 1));
    return (struct sighting){(unsigned)(hash % SKETCH_REGISTERS), (uint8_t)(zeroes + 1)};
}

bool sketch_is_dense(struct bytes sketch) {
    return sketch.data[LAYOUT_BYTE] == DENSE;
}

bool sketch_is_well_headed(struct bytes sketch) {
    return sketch.size >= HEADER_BYTES && memcmp(sketch.data, "HYLL", LAYOUT_BYTE) == 0 &&
           (sketch_is_dense(sketch) ? sketch.size == DENSE_BYTES : sketch.data[LAYOUT_BYTE] == SPARSE);
}

/* The one or two bytes that hold a dense register. */
struct cell {
    size_t offset, size;
    unsigned shift;
};

static struct cell cell_of(unsigned index) {
    unsigned shift = index * RANK_BITS % 8;
    return (struct cell){HEADER_BYTES + index * RANK_BITS / 8, shift + RANK_BITS > 8 ? 2 : 1, shift};
}

static unsigned cell_bits(const char *dense, struct cell cell) {
    const unsigned char *at = (const unsigned char *)dense + cell.offset;
    return at[0] | (cell.size > 1 ? (unsigned)at[1] << 8 : 0);
}

bool sketch_patch_for(struct bytes dense, struct sighting sighting, struct sketch_patch *patch) {
    struct cell cell = cell_of(sighting.index);
    unsigned bits = cell_bits(dense.data, cell);
    if ((bits >> cell.shift & RANK_MASK) >= sighting.rank)
        return false;
    bits = (bits & ~((unsigned)RANK_MASK << cell.shift)) | (unsigned)sighting.rank << cell.shift;
    *patch = (struct sketch_patch){cell.offset, cell.size, {(char)bits, (char)(bits >> 8)}};
    return true;
}

/* Registers of one rank, in the sparse layout. */
struct run {
    size_t offset, size; /* In the sketch. */
    size_t index, length;
    uint8_t rank;
};

#define BEFORE_RUNS ((struct run){.offset = HEADER_BYTES})

/* Moves on to the next run, unless the bytes end first. Values and zeroes mostly take turns, but a processor
 * cannot foresee which zeroes are long, so it does not branch on that. */
static inline bool next_run(struct bytes sparse, struct run *run) {
    run->offset += run->size;
    run->index += run->length;
    if (run->offset >= sparse.size)
        return false;
    const unsigned char *at = (const unsigned char *)sparse.data + run->offset;
    size_t code = at[0];
    if (code >= VALUES) {
        run->size = 1;
        run->length = code % MAX_VALUES + 1;
        run->rank = (uint8_t)(code % VALUES / MAX_VALUES + 1);
    } else {
        size_t is_long = code / LONG_ZEROES, following = at[run->offset + 1 < sparse.size];
        run->size = 1 + is_long;
        run->length = (code % LONG_ZEROES << is_long * 8 | (following & -is_long)) + 1;
        run->rank = 0;
    }
    return true;
}

/* After the last call of next_run(). */
static bool runs_add_up(struct bytes sparse, const struct run *run) {
    return run->offset == sparse.size && run->index == SKETCH_REGISTERS;
}

static void write_run(struct buffer *out, size_t rank, size_t length) {
    if (rank == 0 && length > MAX_SHORT_ZEROES)
        *BUFFER_PUSH(out, char) = (char)(LONG_ZEROES | (length - 1) >> 8);
    if (length > 0)
        *BUFFER_PUSH(out, char) = (char)((rank > 0 ? VALUES + (rank - 1) * MAX_VALUES : 0) + length - 1);
}

enum sparse_outcome sketch_raise_sparse(struct bytes sparse, struct sighting sighting, struct buffer *out) {
    struct run run = BEFORE_RUNS;
    while (run.index + run.length <= sighting.index)
        if (!next_run(sparse, &run))
            return SPARSE_UNFIT;
    if (run.rank >= sighting.rank)
        return SPARSE_UNCHANGED;
    size_t rest = run.offset + run.size;
    if (rest > sparse.size || sparse.size > MAX_SPARSE_BYTES || sighting.rank > MAX_SPARSE_RANK)
        return SPARSE_UNFIT;
    out->size = 0;
    buffer_reserve(out, sparse.size + MAX_GROWTH_BYTES);
    buffer_append(out, (struct bytes){sparse.data, run.offset});
    out->data[SKETCH_STALE_BYTE] = (char)SKETCH_STALE_BIT;
    write_run(out, run.rank, sighting.index - run.index);
    write_run(out, sighting.rank, 1);
    write_run(out, run.rank, run.index + run.length - sighting.index - 1);
    buffer_append(out, (struct bytes){sparse.data + rest, sparse.size - rest});
    return SPARSE_RAISED;
}

static bool merge_sparse(struct bytes sparse, struct registers *registers) {
    struct run run = BEFORE_RUNS;
    while (next_run(sparse, &run) && run.index + run.length <= SKETCH_REGISTERS)
        for (size_t index = run.index; run.rank > 0 && index < run.index + run.length; index++)
            registers->ranks[index] = MAX(registers->ranks[index], run.rank);
    return runs_add_up(sparse, &run);
}

/* Three bytes of the dense layout hold four registers. This gives each a byte, the first one the lowest. */
static uint32_t dense_quartet(struct bytes dense, size_t first_index) {
    /* The byte before them, unlike the one after, is always in the sketch. */
    uint32_t bits = (uint32_t)little_endian(dense.data + cell_of((unsigned)first_index).offset - 1, 4) >> 8;
    return (bits & 0x3f) | (bits << 2 & 0x3f00) | (bits << 4 & 0x3f0000) | (bits << 6 & 0x3f000000);
}

bool sketch_merge_into(struct bytes sketch, struct registers *registers) {
    if (!sketch_is_dense(sketch))
        return merge_sparse(sketch, registers);
    struct registers own;
    for (size_t index = 0; index < SKETCH_REGISTERS; index += 4)
        memcpy(own.ranks + index, &(uint32_t){htole32(dense_quartet(sketch, index))}, 4);
    for (size_t index = 0; index < SKETCH_REGISTERS; index++)
        registers->ranks[index] = MAX(registers->ranks[index], own.ranks[index]);
    return true;
}

static void write_header(struct buffer *out, enum layout layout) {
    char *header = memcpy(memset(buffer_extend(out, HEADER_BYTES), 0, HEADER_BYTES), "HYLL", LAYOUT_BYTE);
    header[LAYOUT_BYTE] = (char)layout;
    header[SKETCH_STALE_BYTE] = (char)SKETCH_STALE_BIT;
}

static size_t run_length(const struct registers *registers, size_t start) {
    uint8_t rank = registers->ranks[start];
    size_t end = start + 1;
    /* A sparse sketch is nearly all zeroes, so they are passed a word at a time. */
    while (rank == 0 && end + 8 <= SKETCH_REGISTERS &&
           little_endian((const char *)registers->ranks + end, 8) == 0)
        end += 8;
    while (end < SKETCH_REGISTERS && registers->ranks[end] == rank && (rank == 0 || end - start < MAX_VALUES))
        end++;
    return end - start;
}

/* Returns false if the registers do not suit that layout. */
static bool write_sparse(const struct registers *registers, struct buffer *out) {
    write_header(out, SPARSE);
    for (size_t index = 0, length; index < SKETCH_REGISTERS; index += length) {
        size_t rank = registers->ranks[index];
        if (rank > MAX_SPARSE_RANK || out->size > MAX_SPARSE_BYTES)
            return false;
        length = run_length(registers, index);
        write_run(out, rank, length);
    }
    return true;
}

void sketch_write(const struct registers *registers, struct buffer *out) {
    if (write_sparse(registers, out))
        return;
    out->size = 0;
    write_header(out, DENSE);
    for (const uint8_t *at = registers->ranks; at < registers->ranks + SKETCH_REGISTERS; at += 4) {
        unsigned bits = at[0] | at[1] << RANK_BITS | at[2] << 2 * RANK_BITS | at[3] << 3 * RANK_BITS;
        memcpy(buffer_extend(out, 3), &(uint32_t){htole32(bits)}, 3);
    }
}

/* Neighbours often have one rank, and a processor is slow to add to the count that it has just added to. */
struct tallies {
    unsigned counts[4][RANK_MASK + 1];
};

static inline void tally_quartet(struct tallies *tallies, uint32_t quartet) {
    for (size_t i = 0; i < 4; i++)
        tallies->counts[i][quartet >> 8 * i & RANK_MASK]++;
}

static uint64_t estimate_tallies(const struct tallies *tallies) {
    unsigned counts[RANK_MASK + 1] = {0};
    for (size_t i = 0; i < 4; i++)
        for (size_t rank = 0; rank <= RANK_MASK; rank++)
            counts[rank] += tallies->counts[i][rank];
    return estimate_cardinality(counts, MAX_RANK, SKETCH_REGISTERS);
}

uint64_t registers_estimate(const struct registers *registers) {
    struct tallies tallies = {0};
    for (size_t index = 0; index < SKETCH_REGISTERS; index += 4)
        tally_quartet(&tallies, (uint32_t)little_endian((const char *)registers->ranks + index, 4));
    return estimate_tallies(&tallies);
}

bool sketch_estimate(struct bytes sketch, uint64_t *estimate) {
    struct tallies tallies = {0};
    if (sketch_is_dense(sketch)) {
        for (size_t index = 0; index < SKETCH_REGISTERS; index += 4)
            tally_quartet(&tallies, dense_quartet(sketch, index));
    } else {
        struct run run = BEFORE_RUNS;
        for (size_t i = 0; next_run(sketch, &run); i++)
            tallies.counts[i % 4][run.rank] += (unsigned)run.length;
        if (!runs_add_up(sketch, &run))
            return false;
    }
    *estimate = estimate_tallies(&tallies);
    return true;
}
