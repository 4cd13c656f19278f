#include "node/store/feed.h"

#include <sys/param.h>

#include "node/base/integer.h"
#include "node/store/expiry.h"
#include "node/store/lifetime.h"
#include "node/store/values/stream_changes.h"
#include "node/store/values/string.h"

/* Packed words. */
#define NAMES BYTES("\003key\004type\010deadline\005value")
#define OVERSIZE_NAMES BYTES("\003key\004type\010deadline\010oversize")

/* In the store's postings, before the feed's name and the item's values. */
struct posting {
    unsigned db;
    bool is_oversize;
    const char *refusal; /* Unless NULL, why there is no item. */
    size_t max_length, feed_size, values_size;
};

static const struct policy *feeding_policy(const struct store *store, const struct key *key) {
    const struct policy *policy = policies_match(store_policies(store, key->db), key->name);
    return policy != NULL && policy->feed.size > 0 ? policy : NULL;
}

static bool raise_to_deadline(void *context, const struct field *field) {
    uint64_t *latest_ms = context;
    *latest_ms = MAX(*latest_ms, field->deadline_ms);
    return true;
}

/* A hash ends with its last field. That of an oversize one is not worth a search. */
static uint64_t last_moment_ms(const struct entry *entry, bool is_oversize, uint64_t now_ms) {
    uint64_t latest_ms = 0;
    if (!entry->has_timed_fields)
        latest_ms = DEADLINE_NONE;
    else if (is_oversize)
        latest_ms = hash_latest_ms(entry);
    else
        map_each(entry, NOTHING_DUE_MS, raise_to_deadline, &latest_ms);
    uint64_t deadline_ms = MIN(entry->deadline_ms, latest_ms);
    return MIN(deadline_ms, now_ms);
}

static void append_number(struct buffer *words, int64_t number) {
    char text[INTEGER_MAX_TEXT_BYTES];
    packed_words_append(words, (struct bytes){text, integer_format(text, number)});
}

/* Returns whether the value was oversize. */
static bool append_values(struct store *store, const struct entry *entry, uint64_t now_ms,
                          struct buffer *words) {
    size_t size = entry->type == VALUE_STRING ? entry_string(entry).size : entry_bytes(entry);
    bool is_oversize = size > FEED_MAX_BYTES;
    uint64_t deadline_ms = last_moment_ms(entry, is_oversize, now_ms);
    packed_words_append(words, entry_key(entry));
    packed_words_append(words, bytes_from_text(entry_type_name(entry)));
    append_number(words, store_unix_from_deadline(store, deadline_ms));
    if (is_oversize) {
        append_number(words, (int64_t)size);
    } else if (entry->type == VALUE_STRING) {
        packed_words_append(words, entry_string(entry));
    } else {
        struct buffer payload = store_options(store)->dump(entry, deadline_ms);
        packed_words_append(words, buffer_bytes(&payload));
        buffer_release(&payload);
    }
    return is_oversize;
}

void feed_post(struct store *store, const struct key *key, uint64_t now_ms) {
    const struct policy *policy = feeding_policy(store, key);
    const struct policy *as_feed = policy != NULL || key->entry->type == VALUE_STREAM
                                       ? policies_find_feed(store_policies(store, key->db), key->name)
                                       : NULL;
    if (as_feed != NULL)
        policy = as_feed;
    if (policy == NULL)
        return;
    struct posting posting = {
        .db = key->db, .max_length = policy->max_length, .feed_size = policy->feed.size};
    struct buffer *postings = store_postings(store);
    size_t start = postings->size;
    buffer_extend(postings, sizeof posting);
    buffer_append(postings, policy->feed);
    if (as_feed != NULL)
        posting.refusal = "has itself expired, with all that it held (hint: give a feed no TTL)";
    else if (key->name.size > FEED_MAX_BYTES)
        posting.refusal = "missed the expiry of a key whose name is over 1 MB";
    else
        posting.is_oversize = append_values(store, key->entry, now_ms, postings);
    posting.values_size = postings->size - start - sizeof posting - posting.feed_size;
    memcpy(postings->data + start, &posting, sizeof posting);
}

size_t feed_posted_bytes(struct store *store) {
    return store_postings(store)->size;
}

void feed_retract(struct store *store, size_t mark) {
    store_postings(store)->size = mark;
}

static void complain(const struct store *store, unsigned db, struct bytes feed, const char *complaint) {
    const struct store_observer *observer = &store_options(store)->observer;
    if (observer->feed_failed != NULL)
        observer->feed_failed(observer->context, db, feed, complaint);
}

static void drop(struct store *store, unsigned db, struct bytes feed, size_t count, const char *complaint) {
    store_statistics(store)->feed_dropped += count;
    complain(store, db, feed, complaint);
}

static void change_feed(struct store *store, struct key *feed, struct change change, enum cause cause,
                        uint64_t now_ms) {
    change.cause = cause;
    change.db = feed->db;
    change.key = feed->name;
    store_apply(store, &change, feed, now_ms);
}

/* Of the items up to the last, those that some group has yet to be given. */
static size_t count_unread(const struct stream *stream, struct stream_id last) {
    struct stream_id read = last;
    for (size_t i = 0; i < stream_group_count(stream); i++)
        if (stream_id_is_before(stream_group_at(stream, i)->last_id, read))
            read = stream_group_at(stream, i)->last_id;
    if (!stream_id_is_before(read, last))
        return 0;
    stream_id_increment(&read);
    struct stream_iterator iterator;
    stream_iterate(&iterator, stream, read, last, false);
    size_t count = 0;
    for (struct stream_item item; stream_next(&iterator, &item);)
        count++;
    return count;
}

static void trim(struct store *store, struct key *feed, size_t max_length, uint64_t now_ms) {
    const struct stream *stream = stream_of(feed->entry);
    struct stream_id last;
    if (stream_measure_trim(stream, &(struct stream_trim){.max_length = max_length}, &last) == 0)
        return;
    size_t unread_count = count_unread(stream, last);
    if (unread_count > 0)
        drop(store, feed->db, feed->name, unread_count,
             "was trimmed of entries that a group had not read (hint: raise MAXLEN, or add consumers)");
    change_feed(store, feed, change_at_id(CHANGE_STREAM_TRIM, last), CAUSE_XTRIM, now_ms);
}

/* Returns why it could not, or NULL. */
static const char *append_item(struct store *store, struct key *feed, struct stream_item item,
                               uint64_t now_ms) {
    if (feed->entry != NULL && entry_is_due(feed->entry, now_ms))
        expire_met(store, feed, now_ms);
    if (feed->entry != NULL && feed->entry->type != VALUE_STREAM)
        return "missed an expiry, since it holds a value that is not a stream (hint: rename or delete it)";
    item.id = feed->entry != NULL ? stream_state(stream_of(feed->entry))->last_id : STREAM_ID_MIN;
    if (!stream_id_increment(&item.id))
        return "missed an expiry, since it has used the last possible id (hint: rename or delete it)";
    struct stream_id by_clock = {(uint64_t)store_unix_from_deadline(store, now_ms), 0};
    if (stream_id_is_before(item.id, by_clock))
        item.id = by_clock;
    change_feed(store, feed, stream_add_change(&item), CAUSE_XADD, now_ms);
    return NULL;
}

static void deliver(struct store *store, const struct posting *posting, struct bytes name, uint64_t now_ms) {
    struct key feed = store_find(store, posting->db, name, store_hash(store, name));
    struct stream_item item = {.names = posting->is_oversize ? OVERSIZE_NAMES : NAMES,
                               .values = {name.data + name.size, posting->values_size}};
    const char *refusal =
        posting->refusal != NULL ? posting->refusal : append_item(store, &feed, item, now_ms);
    if (refusal != NULL) {
        drop(store, posting->db, name, 1, refusal);
        return;
    }
    store_statistics(store)->feed_entries++;
    if (posting->is_oversize) {
        store_statistics(store)->feed_oversize++;
        complain(store, posting->db, name, "got an entry without its value, which was over 1 MB");
    }
    if (posting->max_length != 0)
        trim(store, &feed, posting->max_length, now_ms);
}

void feed_deliver(struct store *store, uint64_t now_ms) {
    struct buffer *postings = store_postings(store);
    while (postings->size > 0) {
        /* A feed that is due expires on the way, and that may be posted too. */
        struct buffer taken = *postings;
        *postings = (struct buffer){0};
        for (size_t at = 0; at < taken.size;) {
            struct posting posting;
            memcpy(&posting, taken.data + at, sizeof posting);
            deliver(store, &posting, (struct bytes){taken.data + at + sizeof posting, posting.feed_size},
                    now_ms);
            at += sizeof posting + posting.feed_size + posting.values_size;
        }
        buffer_release(&taken);
    }
}

static bool would_expire(const struct entry *entry) {
    return entry_has_deadline(entry) || (entry->has_timed_fields && hash_latest_ms(entry) != DEADLINE_NONE);
}

void feed_note_eviction(struct store *store, const struct key *key) {
    const struct policy *policy = feeding_policy(store, key);
    if (policy != NULL && would_expire(key->entry))
        drop(store, key->db, policy->feed, 1,
             "will miss an expiry, since the key was evicted first (hint: raise maxmemory, or set "
             "maxmemory-policy noeviction)");
}
