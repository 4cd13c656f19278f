#include "node/commands/zset_spans.h"

struct member_writer member_writer_for(struct reply *reply, bool with_scores) {
    enum score_style style = reply->protocol == RESP3 ? SCORES_PAIRED : SCORES_FLAT;
    return (struct member_writer){reply, with_scores ? style : SCORES_OMITTED};
}

void write_member_count(const struct member_writer *writer, size_t count) {
    reply_array(writer->reply, writer->style == SCORES_FLAT ? 2 * count : count);
}

bool write_member(void *writer, struct bytes member, double score) {
    const struct member_writer *self = writer;
    if (self->style == SCORES_PAIRED)
        reply_array(self->reply, 2);
    reply_bulk(self->reply, member);
    if (self->style != SCORES_OMITTED)
        reply_double(self->reply, score);
    return !self->reply->overflowed;
}

void write_span(struct member_writer writer, const struct entry *entry, struct zset_span span) {
    write_member_count(&writer, span.count);
    zset_visit(entry, span, write_member, &writer);
}

void put_member(struct keyspace *keyspace, struct key *key, struct bytes member, double score,
                enum cause cause) {
    uint64_t bits = zset_score_bits(score == 0 ? 0 : score); /* Zero is stored without a sign. */
    keyspace_change(
        keyspace, key,
        &(struct change){.kind = CHANGE_ZSET_PUT, .cause = cause, .field = member, .number = bits});
}

void remove_member(struct keyspace *keyspace, struct key *key, struct bytes member, enum cause cause) {
    keyspace_change(keyspace, key,
                    &(struct change){.kind = CHANGE_ZSET_REMOVE, .cause = cause, .field = member});
}

static bool copy_member(void *copy, struct bytes member, double score) {
    (void)score;
    ((struct buffer *)copy)->size = 0;
    buffer_append(copy, member);
    return true;
}

void remove_span(struct keyspace *keyspace, struct key *key, struct zset_span span, enum cause cause) {
    if (span.count == 0)
        return;
    /* A set that goes whole is freed in the background. Its first removal is only for the event. */
    bool is_whole = span.count == zset_count(key->entry);
    struct buffer member = {0};
    for (size_t i = 0; i < (is_whole ? 1 : span.count); i++) {
        zset_visit(key->entry, (struct zset_span){.first = span.first, .count = 1}, copy_member, &member);
        remove_member(keyspace, key, buffer_bytes(&member), cause_take(&cause));
    }
    buffer_release(&member);
    if (is_whole)
        keyspace_delete(keyspace, key);
}
