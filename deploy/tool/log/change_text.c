#include "deploy/tool/log/change_text.h"

#include <assert.h>
#include <inttypes.h>

#include "node/base/words.h"
#include "node/store/change_reader.h"
#include "node/store/deadline.h"
#include "node/store/policies.h"

static const struct {
    const char *verb, *number; /* What its number is. */
} kinds[] = {
    [CHANGE_SET_STRING] = {"set", "deadline"},
    [CHANGE_WRITE_RANGE] = {"write-range", "at"},
    [CHANGE_SET_DEADLINE] = {"set-deadline", "deadline"},
    [CHANGE_DELETE] = {"del", NULL},
    [CHANGE_MOVE] = {"move", "to-db"},
    [CHANGE_COPY] = {"copy", "to-db"},
    [CHANGE_FLUSH] = {"flush", NULL},
    [CHANGE_SWAP] = {"swap", "with-db"},
    [CHANGE_WALL_OFFSET] = {"wall-offset", "ms"},
    [CHANGE_PUBLISH] = {"publish", NULL},
    [CHANGE_LIST_INSERT] = {"list-insert", "at"},
    [CHANGE_LIST_REPLACE] = {"list-replace", "at"},
    [CHANGE_LIST_REMOVE] = {"list-remove", "at"},
    [CHANGE_LIST_REMOVE_EQUAL] = {"list-remove-equal", "at"},
    [CHANGE_SET_ADD] = {"set-add", NULL},
    [CHANGE_SET_REMOVE] = {"set-remove", NULL},
    [CHANGE_ZSET_PUT] = {"zset-put", "score"},
    [CHANGE_ZSET_REMOVE] = {"zset-remove", NULL},
    [CHANGE_HASH_PUT] = {"hash-put", "deadline"},
    [CHANGE_HASH_SET_DEADLINE] = {"hash-set-deadline", "deadline"},
    [CHANGE_HASH_REMOVE] = {"hash-remove", NULL},
    [CHANGE_LIBRARY_PUT] = {"library-put", NULL},
    [CHANGE_LIBRARY_REMOVE] = {"library-remove", NULL},
    [CHANGE_STREAM_SET_STATE] = {"stream-set-state", "id"},
    [CHANGE_STREAM_ADD] = {"stream-add", "id"},
    [CHANGE_STREAM_REMOVE] = {"stream-remove", "id"},
    [CHANGE_STREAM_TRIM] = {"stream-trim", "id"},
    [CHANGE_GROUP_PUT] = {"group-put", "id"},
    [CHANGE_GROUP_REMOVE] = {"group-remove", NULL},
    [CHANGE_CONSUMER_PUT] = {"consumer-put", "seen"},
    [CHANGE_CONSUMER_REMOVE] = {"consumer-remove", NULL},
    [CHANGE_PENDING_PUT] = {"pending-put", "id"},
    [CHANGE_PENDING_REMOVE] = {"pending-remove", "id"},
    [CHANGE_POLICY_PUT] = {"policy-put", NULL},
    [CHANGE_POLICY_REMOVE] = {"policy-remove", NULL},
};
static_assert(COUNT_OF(kinds) == CHANGE_KIND_COUNT, "every kind of change has a name");

static void append_word(struct buffer *text, struct bytes word) {
    buffer_append(text, BYTES(" "));
    words_quote(text, word);
}

static bool is_to_stream(const struct change *change) {
    return change_shape(change->kind).type == VALUE_STREAM;
}

static void append_number(struct buffer *text, const struct change *change) {
    const char *name = kinds[change->kind].number;
    if (change->kind == CHANGE_WALL_OFFSET)
        buffer_printf(text, " %s=%" PRId64, name, (int64_t)change->number);
    else if (change->kind == CHANGE_ZSET_PUT)
        buffer_printf(text, " %s=%.17g", name,
                      (union {
                          uint64_t bits;
                          double score;
                      }){change->number}
                          .score);
    else if (change->number == DEADLINE_NONE && !is_to_stream(change))
        buffer_printf(text, " %s=none", name);
    else
        buffer_printf(text, " %s=%" PRIu64, name, change->number);
}

static void append_policy(struct buffer *text, struct policy policy) {
    append_word(text, policy.pattern);
    buffer_printf(text, " jitter=%" PRIu64 " default-ttl=%" PRIu64 " feed=", policy.jitter_percent,
                  policy.default_ttl_s);
    words_quote(text, policy.feed);
    buffer_printf(text, " maxlen=%" PRIu64, policy.max_length);
}

static void append_parts(struct buffer *text, const struct change *change) {
    enum change_parts parts = change_shape(change->kind).parts;
    if (parts & PART_KEY)
        append_word(text, change->key);
    if (parts & PART_FIELD)
        append_word(text, change->field);
    if (parts & PART_VALUE)
        append_word(text, change->value);
    if (parts & PART_NUMBER)
        append_number(text, change);
    if (change->kind == CHANGE_CONSUMER_PUT)
        buffer_printf(text, " active=%" PRId64, (int64_t)change->count);
    else if (parts & PART_COUNT)
        buffer_printf(text, "%s%" PRIu64, is_to_stream(change) ? "-" : " count=", change->count);
}

static void append_change(struct buffer *text, const struct change *change) {
    buffer_printf(text, "    db%u %s", change->db, kinds[change->kind].verb);
    if (change->kind == CHANGE_POLICY_PUT)
        append_policy(text, policy_of_change(change));
    else
        append_parts(text, change);
    bool is_expiry = change->cause == CAUSE_EXPIRED || change->cause == CAUSE_HEXPIRED ||
                     change->cause == CAUSE_HEXPIRED_MORE || change->cause == CAUSE_HEXPIRED_ALL;
    buffer_printf(text, "%s\n",
                  is_expiry                        ? " (expired)"
                  : change->cause == CAUSE_EVICTED ? " (evicted)"
                                                   : "");
}

static const char *append_batch(void *text, struct change_reader reader) {
    for (struct change change; change_reader_next(&reader, &change);) {
        if (change.kind >= CHANGE_KIND_COUNT)
            return "a change is of a kind that this version does not know (hint: use a later release)";
        append_change(text, &change);
    }
    return change_reader_is_spent(&reader) ? NULL : MALFORMED_BATCH;
}

const char *change_text_append(struct buffer *text, struct bytes payload) {
    return payload_visit_batches(payload, append_batch, text);
}
