#include "node/base/bits.h"

#include <endian.h>

enum {
    WORD_BITS = 64,
    WORD_BYTES = 8,
    BLOCK_WORDS = 24, /* The ones in the same byte of each can be counted in a byte. */
    BLOCK_BITS = BLOCK_WORDS * WORD_BITS,
};

typedef unsigned __int128 window;

static size_t byte_end(struct bit_range range) {
    return (range.end + 7) / 8;
}

/* The whole bytes that the range lies in, as one number. */
static window load_window(struct bytes string, struct bit_range range) {
    window bytes = 0;
    for (size_t i = range.first / 8; i < byte_end(range); i++)
        bytes = bytes << 8 | (i < string.size ? (unsigned char)string.data[i] : 0U);
    return bytes;
}

static unsigned window_shift(struct bit_range range) {
    return -range.end % 8;
}

static window window_mask(struct bit_range range) {
    return (((window)1 << (range.end - range.first)) - 1) << window_shift(range);
}

uint64_t bits_read(struct bytes string, struct bit_range range) {
    return (uint64_t)((load_window(string, range) & window_mask(range)) >> window_shift(range));
}

struct bit_patch bits_patch(struct bytes string, struct bit_range range, uint64_t value) {
    window mask = window_mask(range);
    window bytes = (load_window(string, range) & ~mask) | ((window)value << window_shift(range) & mask);
    struct bit_patch patch = {.offset = range.first / 8, .size = byte_end(range) - range.first / 8};
    for (size_t i = patch.size; i-- > 0; bytes >>= 8)
        patch.data[i] = (char)bytes;
    return patch;
}

static uint64_t load_word(const char *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

static bool starts_with_word(struct bit_range range) {
    return range.first % 8 == 0 && range.end - range.first >= WORD_BITS;
}

/* Takes the next bits off the range, at the top of a word: all 64, or else those up to a byte's end. */
static inline uint64_t take_bits(struct bytes string, struct bit_range *range, uint64_t flip) {
    uint64_t first = range->first;
    if (starts_with_word(*range)) {
        range->first += WORD_BITS;
        return be64toh(load_word(string.data + first / 8)) ^ flip;
    }
    range->first = (first | 7) < range->end ? (first | 7) + 1 : range->end;
    return (bits_read(string, (struct bit_range){first, range->first}) ^ flip)
           << (WORD_BITS - (range->first - first));
}

/* A portable build has no instruction for this, but the compiler does these sums on several words at once. */
static uint64_t count_block(const char *data) {
    uint64_t byte_sums = 0;
    for (size_t i = 0; i < BLOCK_WORDS; i++) {
        uint64_t word = load_word(data + i * WORD_BYTES);
        word -= word >> 1 & 0x5555555555555555;
        word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
        byte_sums += (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
    }
    uint64_t pair_sums = (byte_sums & 0x00ff00ff00ff00ff) + (byte_sums >> 8 & 0x00ff00ff00ff00ff);
    return pair_sums * 0x0001000100010001 >> 48;
}

uint64_t bits_count(struct bytes string, struct bit_range range) {
    uint64_t count = 0;
    while (range.first < range.end) {
        if (range.first % 8 == 0 && range.end - range.first >= BLOCK_BITS) {
            count += count_block(string.data + range.first / 8);
            range.first += BLOCK_BITS;
        } else {
            count += (uint64_t)__builtin_popcountll(take_bits(string, &range, 0));
        }
    }
    return count;
}

uint64_t bits_find(struct bytes string, struct bit_range range, bool bit) {
    while (range.first < range.end) {
        uint64_t first = range.first;
        uint64_t matches = take_bits(string, &range, bit ? 0 : UINT64_MAX);
        if (matches != 0)
            return first + (uint64_t)__builtin_clzll(matches);
    }
    return range.end;
}

static uint64_t combine(uint64_t a, uint64_t b, enum bit_operation operation) {
    if (operation == BITS_AND)
        return a & b;
    return operation == BITS_OR ? a | b : a ^ b;
}

void bits_combine(char *restrict target, struct bytes operand, enum bit_operation operation) {
    size_t at = 0;
    for (; at + WORD_BYTES <= operand.size; at += WORD_BYTES) {
        uint64_t word = combine(load_word(target + at), load_word(operand.data + at), operation);
        memcpy(target + at, &word, sizeof word);
    }
    for (; at < operand.size; at++)
        target[at] = (char)combine((unsigned char)target[at], (unsigned char)operand.data[at], operation);
}

void bits_invert(char *target, size_t size) {
    for (size_t at = 0; at < size; at++)
        target[at] = (char)~target[at];
}
