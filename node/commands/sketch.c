#include "node/commands/sketch.h"

#include <endian.h>
#include <math.h>
#include <sys/param.h>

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

static bool merge_sparse(struct bytes sketch, struct registers *registers) {
    const unsigned char *at = (const unsigned char *)sketch.data + HEADER_BYTES;
    const unsigned char *end = (const unsigned char *)sketch.data + sketch.size;
    size_t index = 0;
    while (at < end && index < SKETCH_REGISTERS) {
        unsigned code = *at++;
        if (code >= VALUES) {
            uint8_t rank = (uint8_t)((code ^ VALUES) / MAX_VALUES + 1);
            for (size_t run_end = index + code % MAX_VALUES + 1; index < run_end; index++)
                if (index < SKETCH_REGISTERS)
                    registers->ranks[index] = MAX(registers->ranks[index], rank);
        } else if (code < LONG_ZEROES) {
            index += code + 1;
        } else if (at < end) {
            index += ((code ^ LONG_ZEROES) << 8 | *at++) + 1;
        }
    }
    return at == end && index == SKETCH_REGISTERS;
}

bool sketch_merge_into(struct bytes sketch, struct registers *registers) {
    if (!sketch_is_dense(sketch))
        return merge_sparse(sketch, registers);
    for (unsigned index = 0; index < SKETCH_REGISTERS; index++) {
        struct cell cell = cell_of(index);
        uint8_t rank = cell_bits(sketch.data, cell) >> cell.shift & RANK_MASK;
        registers->ranks[index] = MAX(registers->ranks[index], rank);
    }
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
        if (rank == 0 && length > MAX_SHORT_ZEROES)
            *BUFFER_PUSH(out, char) = (char)(LONG_ZEROES | (length - 1) >> 8);
        *BUFFER_PUSH(out, char) = (char)((rank > 0 ? VALUES + (rank - 1) * MAX_VALUES : 0) + length - 1);
    }
    return true;
}

void sketch_write(const struct registers *registers, struct buffer *out) {
    if (write_sparse(registers, out))
        return;
    out->size = 0;
    write_header(out, DENSE);
    memset(buffer_extend(out, DENSE_BYTES - HEADER_BYTES), 0, DENSE_BYTES - HEADER_BYTES);
    for (unsigned index = 0; index < SKETCH_REGISTERS; index++) {
        struct sketch_patch patch;
        if (sketch_patch_for(buffer_bytes(out), (struct sighting){index, registers->ranks[index]}, &patch))
            memcpy(out->data + patch.offset, patch.bytes, patch.size);
    }
}

/* The estimator is Otmar Ertl's, from "New cardinality estimation algorithms for HyperLogLog sketches". These
 * two series correct for the registers that are still zero and for those that are full. */
static double sigma(double share) {
    double sum = share;
    double weight = 1;
    double before = -1;
    while (sum != before) {
        before = sum;
        share *= share;
        sum += share * weight;
        weight *= 2;
    }
    return sum;
}

static double tau(double share) {
    double sum = 1 - share;
    double weight = 1;
    double before = -1;
    while (share > 0 && sum != before) {
        before = sum;
        share = sqrt(share);
        weight /= 2;
        sum -= (1 - share) * (1 - share) * weight;
    }
    return share > 0 ? sum / 3 : 0;
}

uint64_t registers_estimate(const struct registers *registers) {
    unsigned counts[RANK_MASK + 1] = {0};
    for (size_t index = 0; index < SKETCH_REGISTERS; index++)
        counts[registers->ranks[index]]++;
    if (counts[0] == SKETCH_REGISTERS)
        return 0;
    const double size = SKETCH_REGISTERS;
    double sum = size * tau(1 - counts[MAX_RANK] / size);
    for (int rank = MAX_RANK - 1; rank > 0; rank--)
        sum = (sum + counts[rank]) / 2;
    double estimate = size * size / (2 * M_LN2 * (sum + size * sigma(counts[0] / size)));
    return estimate < 0x1p63 ? (uint64_t)llround(estimate) : INT64_MAX;
}
