/* The inline bytes are pairs, in order. A pair is a member, as an element, and then its score:
 *
 *   0nnnnnnn                  an integer below 128
 *   10000sss                  an integer, which follows in 1 to 7 bytes, low byte first
 *   10001000                  any other score, which follows as the 8 bytes of a double
 */
#include "node/store/values/zset_packed.h"

#include <assert.h>
#include <endian.h>

#include "node/base/score.h"
#include "node/store/values/element.h"
#include "node/store/values/zset_order.h"

enum { WIDE_SCORE = 0x80 };

struct encoded_score {
    unsigned char head;
    uint64_t body; /* Low byte first. */
};

static size_t body_size(unsigned char head) {
    return head < WIDE_SCORE ? 0 : head - WIDE_SCORE;
}

static struct encoded_score encode_score(double score) {
    int64_t integer;
    if (score_to_integer(score, &integer)) {
        if (integer >= 0 && integer < WIDE_SCORE)
            return (struct encoded_score){(unsigned char)integer, 0};
        unsigned width = (unsigned)(64 - __builtin_clrsbll(integer) + 7) / 8;
        if (width < sizeof score)
            return (struct encoded_score){(unsigned char)(WIDE_SCORE + width), htole64((uint64_t)integer)};
    }
    return (struct encoded_score){WIDE_SCORE + sizeof score, htole64(zset_score_bits(score))};
}

static double score_at(const char *at) {
    const unsigned char *head = (const unsigned char *)at;
    size_t size = body_size(*head);
    if (size == 0)
        return *head;
    uint64_t body = 0;
    for (size_t i = 0; i < size; i++)
        body |= (uint64_t)head[1 + i] << 8 * i;
    if (size == sizeof(double))
        return zset_score_from_bits(body);
    size_t unused_bits = 64 - 8 * size;
    return (double)((int64_t)(body << unused_bits) >> unused_bits);
}

static const char *skip_score(const char *at) {
    return at + 1 + body_size((unsigned char)*at);
}

static const char *skip_pair(const char *at) {
    return skip_score(element_skip(at));
}

/* A pair, or with a size of 0, a place between two. */
struct position {
    size_t rank, offset, size;
};

/* After the last pair if there is no such member. */
static struct position find_member(const struct entry *entry, const struct encoded_element *member) {
    struct bytes pairs = entry_inline(entry);
    struct position position = {0};
    for (; position.offset < pairs.size; position.rank++) {
        const char *at = pairs.data + position.offset;
        size_t size = (size_t)(skip_pair(at) - at);
        if (element_is_at(at, member)) {
            position.size = size;
            break;
        }
        position.offset += size;
    }
    return position;
}

static bool pair_precedes(const char *at, const struct zset_place *place) {
    double score = score_at(element_skip(at));
    if (!is_tie(score, place))
        return score < place->score;
    struct element member;
    element_read(at, &member);
    return tie_precedes(member.text, place);
}

static struct position find_place(const struct entry *entry, const struct zset_place *place) {
    struct bytes pairs = entry_inline(entry);
    const char *at = pairs.data;
    size_t rank = 0;
    for (; at < pairs.data + pairs.size && pair_precedes(at, place); at = skip_pair(at))
        rank++;
    return (struct position){.rank = rank, .offset = (size_t)(at - pairs.data)};
}

size_t zset_packed_count(const struct entry *entry) {
    struct bytes pairs = entry_inline(entry);
    size_t count = 0;
    for (const char *at = pairs.data; at < pairs.data + pairs.size; at = skip_pair(at))
        count++;
    return count;
}

bool zset_packed_rank(const struct entry *entry, struct bytes member, size_t *rank, double *score) {
    struct encoded_element element = element_encode(member);
    struct position position = find_member(entry, &element);
    if (position.size == 0)
        return false;
    *rank = position.rank;
    *score = score_at(entry_inline(entry).data + position.offset + element_encoded_size(&element));
    return true;
}

size_t zset_packed_count_before(const struct entry *entry, const struct zset_place *place) {
    return find_place(entry, place).rank;
}

void zset_packed_visit(const struct entry *entry, struct zset_span span, zset_visitor *visit, void *context) {
    assert(span.count <= ZSET_MAX_PACKED_MEMBERS);
    const char *at = entry_inline(entry).data;
    for (size_t i = 0; i < span.first; i++)
        at = skip_pair(at);
    const char *pairs[ZSET_MAX_PACKED_MEMBERS];
    for (size_t i = 0; i < span.count; i++, at = skip_pair(at))
        pairs[i] = at;
    for (size_t i = 0; i < span.count; i++) {
        struct element member;
        double score = score_at(element_read(pairs[span.is_descending ? span.count - 1 - i : i], &member));
        if (!visit(context, member.text, score))
            return;
    }
}

bool zset_packed_put(struct entry **entry, struct bytes member, double score) {
    struct encoded_element element = element_encode(member);
    struct encoded_score encoded = encode_score(score);
    size_t size = element_encoded_size(&element) + 1 + body_size(encoded.head);
    struct position old = find_member(*entry, &element);
    if (old.rank == ZSET_MAX_PACKED_MEMBERS ||
        (*entry)->inline_size - old.size + size > ENTRY_MAX_INLINE_BYTES)
        return false;

    *entry = entry_splice_inline(*entry, old.offset, old.size, 0);
    struct zset_place place = place_of(member, score);
    size_t offset = find_place(*entry, &place).offset;
    *entry = entry_splice_inline(*entry, offset, 0, size);
    char *at = element_write(entry_inline_room(*entry) + offset, &element);
    *at = (char)encoded.head;
    memcpy(at + 1, &encoded.body, body_size(encoded.head));
    return true;
}

void zset_packed_remove(struct entry **entry, struct bytes member) {
    struct encoded_element element = element_encode(member);
    struct position position = find_member(*entry, &element);
    *entry = entry_splice_inline(*entry, position.offset, position.size, 0);
}
