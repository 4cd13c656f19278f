/* What the commands of sorted sets have in common: writing members, and replying with them. */
#pragma once

#include "node/commands/command.h"
#include "node/store/values/zset.h"

enum score_style {
    SCORES_OMITTED,
    SCORES_FLAT,   /* Each member is followed by its score. */
    SCORES_PAIRED, /* Each member and its score are an array. */
};

struct member_writer {
    struct reply *reply;
    enum score_style style;
};

/* In the style that WITHSCORES, or the lack of it, calls for. */
struct member_writer member_writer_for(struct reply *reply, bool with_scores);
/* Starts an array for so many members. */
void write_member_count(const struct member_writer *writer, size_t count);
/* A zset_visitor, whose context is the writer. */
bool write_member(void *writer, struct bytes member, double score);
/* As an array. */
void write_span(struct member_writer writer, const struct entry *entry, struct zset_span span);

/* The key is a sorted set or absent. */
void put_member(struct keyspace *keyspace, struct key *key, struct bytes member, double score,
                enum cause cause);
/* The member exists. The key may be left empty. */
void remove_member(struct keyspace *keyspace, struct key *key, struct bytes member, enum cause cause);
/* Deletes the key if that empties it. */
void remove_span(struct keyspace *keyspace, struct key *key, struct zset_span span, enum cause cause);
