/* The stars cut a pattern into runs of items, each of which stands for one byte. The first run must begin the
 * text and the last must end it. Any other is taken where it first fits, which leaves the most for the rest.
 */
#include "node/base/glob.h"

#include <stdint.h>

#include "node/base/memory.h"

enum { WORD_BITS = 64, BYTE_VALUES = 256 };

struct byte_set {
    uint64_t words[BYTE_VALUES / WORD_BITS];
};

struct matcher {
    const unsigned char *at, *end; /* What is left of the pattern. */
    bool any_case;
};

struct run {
    struct matcher items;
    size_t count;
};

static bool has_bit(const uint64_t *words, size_t index) {
    return words[index / WORD_BITS] >> index % WORD_BITS & 1;
}

static void set_bit(uint64_t *words, size_t index) {
    words[index / WORD_BITS] |= UINT64_C(1) << index % WORD_BITS;
}

static void add_range(struct byte_set *set, unsigned low, unsigned high) {
    for (unsigned i = low / WORD_BITS; i <= high / WORD_BITS; i++)
        set->words[i] |=
            (i == low / WORD_BITS ? UINT64_MAX << low % WORD_BITS : UINT64_MAX) &
            (i == high / WORD_BITS ? UINT64_MAX >> (WORD_BITS - 1 - high % WORD_BITS) : UINT64_MAX);
}

static unsigned fold(const struct matcher *matcher, unsigned char byte) {
    return matcher->any_case && byte >= 'A' && byte <= 'Z' ? byte | 0x20U : byte;
}

/* A backslash at the very end stands for itself. */
static unsigned take_literal(struct matcher *matcher) {
    if (*matcher->at == '\\' && matcher->end - matcher->at >= 2)
        matcher->at++;
    return fold(matcher, *matcher->at++);
}

/* The ends of a range may come in either order. */
static void take_class_member(struct matcher *matcher, struct byte_set *set) {
    bool is_range = *matcher->at != '\\' && matcher->end - matcher->at >= 3 && matcher->at[1] == '-';
    if (!is_range) {
        set_bit(set->words, take_literal(matcher));
        return;
    }
    unsigned from = fold(matcher, matcher->at[0]), to = fold(matcher, matcher->at[2]);
    matcher->at += 3;
    add_range(set, from < to ? from : to, from < to ? to : from);
}

static bool take_if(struct matcher *matcher, unsigned char symbol) {
    bool is_next = matcher->at < matcher->end && *matcher->at == symbol;
    matcher->at += is_next;
    return is_next;
}

/* Gives the folded bytes that fit the next item. A class that is never closed runs to the end of the pattern.
 */
static struct byte_set take_item(struct matcher *matcher) {
    struct byte_set set = {0};
    bool is_negated = take_if(matcher, '?');
    if (!is_negated && take_if(matcher, '[')) {
        is_negated = take_if(matcher, '^');
        while (matcher->at < matcher->end && !take_if(matcher, ']'))
            take_class_member(matcher, &set);
    } else if (!is_negated) {
        set_bit(set.words, take_literal(matcher));
    }
    for (size_t i = 0; is_negated && i < BYTE_VALUES / WORD_BITS; i++)
        set.words[i] = ~set.words[i];
    return set;
}

static bool is_in_run(const struct matcher *matcher) {
    return matcher->at < matcher->end && *matcher->at != '*';
}

static bool is_at_literal(const struct matcher *matcher) {
    return *matcher->at != '?' && *matcher->at != '[';
}

static struct run take_run(struct matcher *matcher) {
    struct run run = {*matcher, 0};
    for (; is_in_run(matcher); run.count++) {
        if (is_at_literal(matcher))
            take_literal(matcher);
        else
            take_item(matcher);
    }
    run.items.end = matcher->at;
    return run;
}

/* Takes a run and the start of the text, if they fit each other. */
static bool take_start(struct matcher *matcher, struct bytes *text) {
    for (; is_in_run(matcher); text->data++, text->size--) {
        if (text->size == 0)
            return false;
        unsigned byte = fold(matcher, (unsigned char)*text->data);
        if (is_at_literal(matcher) ? take_literal(matcher) != byte : !has_bit(take_item(matcher).words, byte))
            return false;
    }
    return true;
}

/* Shift-and: a bit for each item says whether the run fits up to there, so no byte of the text is read twice.
 * A byte's mask, of the items that it fits, is made when it is first met. */
static const char *find_end_by_masks(struct run run, struct bytes text) {
    size_t width = (run.count + WORD_BITS - 1) / WORD_BITS;
    struct byte_set *sets =
        memory_allocate(run.count * sizeof *sets + (1 + BYTE_VALUES) * width * sizeof(uint64_t));
    uint64_t *fitting = memset(sets + run.count, 0, width * sizeof *fitting);
    for (size_t i = 0; i < run.count; i++)
        sets[i] = take_item(&run.items);
    struct byte_set met = {0};
    const char *end = NULL;
    for (size_t at = 0; at < text.size && end == NULL; at++) {
        unsigned byte = fold(&run.items, (unsigned char)text.data[at]);
        uint64_t *mask = fitting + (1 + byte) * width;
        if (!has_bit(met.words, byte)) {
            set_bit(met.words, byte);
            memset(mask, 0, width * sizeof *mask);
            for (size_t i = 0; i < run.count; i++)
                if (has_bit(sets[i].words, byte))
                    set_bit(mask, i);
        }
        for (size_t i = width; i-- > 0;)
            fitting[i] = (fitting[i] << 1 | (i > 0 ? fitting[i - 1] >> (WORD_BITS - 1) : 1)) & mask[i];
        if (has_bit(fitting, run.count - 1))
            end = text.data + at + 1;
    }
    free(sets);
    return end;
}

/* Where the run ends at its first fit in the text, or NULL. */
static const char *find_end(struct run run, struct bytes text) {
    size_t size = (size_t)(run.items.end - run.items.at);
    if (size != run.count || run.items.any_case || memchr(run.items.at, '?', size) != NULL)
        return find_end_by_masks(run, text);
    const char *start = memmem(text.data, text.size, run.items.at, size);
    return start != NULL ? start + size : NULL;
}

static bool take_stars(struct matcher *matcher) {
    const unsigned char *start = matcher->at;
    while (take_if(matcher, '*')) {
    }
    return matcher->at != start;
}

static bool matches(struct bytes pattern, struct bytes text, bool any_case) {
    if (text.size == 0)
        return pattern.size == 0;
    const unsigned char *start = (const unsigned char *)pattern.data;
    struct matcher matcher = {start, start + pattern.size, any_case};
    const char *text_end = text.data + text.size;
    if (!take_start(&matcher, &text))
        return false;
    while (take_stars(&matcher)) {
        struct run run = take_run(&matcher);
        if (run.count > text.size)
            return false;
        if (matcher.at == matcher.end)
            return take_start(&run.items, &(struct bytes){text_end - run.count, run.count});
        const char *end = find_end(run, text);
        if (end == NULL)
            return false;
        text = (struct bytes){end, (size_t)(text_end - end)};
    }
    return text.size == 0;
}

bool glob_matches(struct bytes pattern, struct bytes text) {
    return matches(pattern, text, false);
}

bool glob_matches_any_case(struct bytes pattern, struct bytes text) {
    return matches(pattern, text, true);
}

bool glob_selects(struct bytes pattern, struct bytes name) {
    return bytes_equal(pattern, BYTES("*")) || glob_matches(pattern, name);
}
