/* Commands that find a list's elements by index or by value. list_ends.c has pushes and pops. */
#include "node/commands/lists.h"

#include <inttypes.h>

#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/store/values/list.h"

bool check_list_room(struct call *call, const struct entry *entry, size_t added) {
    if (entry == NULL || added <= LIST_MAX_LENGTH - list_length(entry))
        return true;
    reply_error(call->reply, "ERR a list holds at most %zu elements", LIST_MAX_LENGTH);
    return false;
}

void reply_list_elements(struct reply *reply, const struct entry *entry, size_t index, size_t count,
                         enum list_end toward) {
    struct list_iterator iterator = list_iterate(entry, index + (toward == AT_HEAD));
    struct element element;
    for (; count > 0 && !reply->overflowed; count--)
        if (toward == AT_HEAD ? list_previous(&iterator, &element) : list_next(&iterator, &element))
            reply_bulk(reply, element.text);
}

void keyspace_remove_elements(struct keyspace *keyspace, struct key *key, size_t index, size_t count,
                              enum cause cause) {
    keyspace_change(
        keyspace, key,
        &(struct change){.kind = CHANGE_LIST_REMOVE, .cause = cause, .number = index, .count = count});
}

static size_t length_or_zero(const struct entry *entry) {
    return entry != NULL ? list_length(entry) : 0;
}

static void command_llen(struct call *call) {
    struct key key;
    if (argument_key(call, VALUE_LIST, FIND_READ, &key))
        reply_integer(call->reply, (int64_t)length_or_zero(key.entry));
}

/* A negative index counts from the tail. The result may still be negative. */
static int64_t from_head(int64_t index, size_t length) {
    return index < 0 ? index + (int64_t)length : index;
}

struct span {
    size_t index, count;
};

/* The elements from first to last, both included. */
static struct span span_of(int64_t first, int64_t last, size_t length) {
    first = from_head(first, length);
    last = from_head(last, length);
    first = first < 0 ? 0 : first;
    last = last < (int64_t)length ? last : (int64_t)length - 1;
    return first <= last ? (struct span){(size_t)first, (size_t)(last - first + 1)} : (struct span){0};
}

static bool argument_span(struct call *call, enum find_flags flags, struct key *key, struct span *span) {
    int64_t first, last;
    if (!argument_integer(call, 2, &first) || !argument_integer(call, 3, &last) ||
        !argument_key(call, VALUE_LIST, flags, key))
        return false;
    *span = span_of(first, last, length_or_zero(key->entry));
    return true;
}

/* The span is empty if the list has no such index. */
static bool argument_index(struct call *call, const struct entry *entry, struct span *span) {
    int64_t index;
    if (!argument_integer(call, 2, &index))
        return false;
    *span = span_of(index, index, list_length(entry));
    return true;
}

static void command_lindex(struct call *call) {
    struct key key;
    struct span span = {0};
    if (!argument_key(call, VALUE_LIST, FIND_READ, &key) ||
        (key.entry != NULL && !argument_index(call, key.entry, &span)))
        return;
    if (span.count == 0)
        reply_null(call->reply);
    else
        reply_list_elements(call->reply, key.entry, span.index, 1, AT_TAIL);
}

static void command_lset(struct call *call) {
    struct key key;
    struct span span = {0};
    if (!argument_key(call, VALUE_LIST, FIND_WRITE, &key) ||
        (key.entry != NULL && !argument_index(call, key.entry, &span)))
        return;
    if (span.count == 0) {
        reply_error(call->reply, key.entry == NULL ? "ERR no such key" : "ERR index out of range");
        return;
    }
    keyspace_change(
        call->keyspace, &key,
        &(struct change){
            .kind = CHANGE_LIST_REPLACE, .cause = CAUSE_LSET, .value = call->argv[3], .number = span.index});
    reply_ok(call->reply);
}

static void command_lrange(struct call *call) {
    struct key key;
    struct span span;
    if (!argument_span(call, FIND_READ, &key, &span))
        return;
    reply_array(call->reply, span.count);
    if (span.count > 0)
        reply_list_elements(call->reply, key.entry, span.index, span.count, AT_TAIL);
}

static void command_ltrim(struct call *call) {
    struct key key;
    struct span kept;
    if (!argument_span(call, FIND_WRITE, &key, &kept))
        return;
    reply_ok(call->reply);
    if (key.entry == NULL)
        return;
    enum cause cause = CAUSE_LTRIM;
    size_t kept_end = kept.index + kept.count, length = list_length(key.entry);
    if (kept_end < length)
        keyspace_remove_elements(call->keyspace, &key, kept_end, length - kept_end, cause_take(&cause));
    /* As in Redis, a trim that removes nothing is still an event. */
    if (kept.index > 0 || cause != CAUSE_NONE)
        keyspace_remove_elements(call->keyspace, &key, 0, kept.index, cause);
    keyspace_delete_if_empty(call->keyspace, &key);
}

/* Finds the elements that equal one, in turn. */
struct search {
    struct list_iterator iterator;
    struct encoded_element wanted;
    size_t length, examined, limit;
    bool backward;
};

static struct search search_begin(const struct entry *entry, struct bytes wanted, bool backward) {
    size_t length = list_length(entry);
    return (struct search){
        list_iterate(entry, backward ? length : 0), element_encode(wanted), length, 0, length, backward};
}

static bool search_next(struct search *search, size_t *index) {
    search->examined +=
        list_search(&search->iterator, &search->wanted, search->limit - search->examined, search->backward);
    if (search->examined == search->limit)
        return false;
    *index = search->backward ? search->length - 1 - search->examined : search->examined;
    search->examined++;
    return true;
}

static void command_linsert(struct call *call) {
    bool is_after = bytes_is_word(call->argv[2], "after");
    if (!is_after && !bytes_is_word(call->argv[2], "before")) {
        reply_syntax_error(call->reply);
        return;
    }
    struct key key;
    if (!argument_key(call, VALUE_LIST, FIND_WRITE, &key) || !check_list_room(call, key.entry, 1))
        return;
    if (key.entry == NULL) {
        reply_integer(call->reply, 0);
        return;
    }
    struct search search = search_begin(key.entry, call->argv[3], false);
    size_t pivot;
    bool is_found = search_next(&search, &pivot);
    if (is_found)
        keyspace_change(call->keyspace, &key,
                        &(struct change){.kind = CHANGE_LIST_INSERT,
                                         .cause = CAUSE_LINSERT,
                                         .value = call->argv[4],
                                         .number = pivot + is_after});
    reply_integer(call->reply, is_found ? (int64_t)search.length + 1 : -1);
}

static int64_t remove_matches(struct call *call, struct key *key, int64_t count) {
    struct search search = search_begin(key->entry, call->argv[3], count < 0);
    size_t lowest = SIZE_MAX, highest = 0, index;
    int64_t found = 0;
    for (; (count == 0 || found < imaxabs(count)) && search_next(&search, &index); found++) {
        lowest = index < lowest ? index : lowest;
        highest = index > highest ? index : highest;
    }
    if (found == 1)
        keyspace_remove_elements(call->keyspace, key, lowest, 1, CAUSE_LREM);
    else if (found > 1)
        keyspace_change(call->keyspace, key,
                        &(struct change){.kind = CHANGE_LIST_REMOVE_EQUAL,
                                         .cause = CAUSE_LREM,
                                         .value = call->argv[3],
                                         .number = lowest,
                                         .count = highest - lowest + 1});
    keyspace_delete_if_empty(call->keyspace, key);
    return found;
}

static void command_lrem(struct call *call) {
    int64_t count;
    struct key key;
    if (argument_signed_count(call, 2, &count) && argument_key(call, VALUE_LIST, FIND_WRITE, &key))
        reply_integer(call->reply, key.entry != NULL ? remove_matches(call, &key, count) : 0);
}

struct lpos_options {
    int64_t rank, count, max_length; /* For the last two, 0 means no limit. */
    bool has_count;
};

static bool read_rank(struct call *call, size_t index, int64_t *rank) {
    if (!argument_signed_count(call, index, rank))
        return false;
    if (*rank == 0)
        reply_error(call->reply, "ERR RANK can't be zero: use 1 to start from the first match, 2 from the "
                                 "second ... or use negative to start from the end of the list");
    return *rank != 0;
}

static bool read_lpos_option(struct call *call, size_t index, struct lpos_options *options) {
    struct bytes name = index + 1 < call->argc ? call->argv[index] : BYTES("");
    if (bytes_is_word(name, "rank"))
        return read_rank(call, index + 1, &options->rank);
    if (bytes_is_word(name, "maxlen"))
        return argument_at_least(call, index + 1, 0, "MAXLEN can't be negative", &options->max_length);
    if (bytes_is_word(name, "count")) {
        options->has_count = true;
        return argument_at_least(call, index + 1, 0, "COUNT can't be negative", &options->count);
    }
    reply_syntax_error(call->reply);
    return false;
}

/* Returns how many it wrote. */
static int64_t reply_positions(struct call *call, const struct entry *entry,
                               const struct lpos_options *options) {
    struct search search = search_begin(entry, call->argv[2], options->rank < 0);
    if (options->max_length > 0 && (uint64_t)options->max_length < search.limit)
        search.limit = (size_t)options->max_length;
    int64_t written = 0, to_skip = imaxabs(options->rank) - 1;
    size_t index;
    while ((options->count == 0 || written < options->count) && search_next(&search, &index))
        if (to_skip-- <= 0) {
            reply_integer(call->reply, (int64_t)index);
            written++;
        }
    return written;
}

static void command_lpos(struct call *call) {
    struct lpos_options options = {.rank = 1, .count = 1};
    for (size_t i = 3; i < call->argc; i += 2)
        if (!read_lpos_option(call, i, &options))
            return;
    struct key key;
    if (!argument_key(call, VALUE_LIST, FIND_READ, &key))
        return;
    size_t mark = reply_mark(call->reply);
    int64_t written = key.entry != NULL ? reply_positions(call, key.entry, &options) : 0;
    if (options.has_count)
        reply_array_at(call->reply, mark, (size_t)written);
    else if (written == 0)
        reply_null(call->reply);
}

static const struct command commands[] = {
    {"llen", command_llen, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_LIST, ONE_KEY, "key",
     "Counts the elements of a list."},
    {"lindex", command_lindex, 3, COMMAND_READONLY | COMMAND_BRIEF, CLASS_LIST, ONE_KEY, "key index",
     "Reads the element at an index of a list."},
    {"lset", command_lset, 4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_BRIEF, CLASS_LIST, ONE_KEY,
     "key index element", "Replaces the element at an index of a list."},
    {"lrange", command_lrange, 4, COMMAND_READONLY, CLASS_LIST, ONE_KEY, "key first last",
     "Reads a list from one index to another."},
    {"ltrim", command_ltrim, 4, COMMAND_WRITE | COMMAND_BRIEF, CLASS_LIST, ONE_KEY, "key first last",
     "Keeps only the part of a list from one index to another."},
    {"linsert", command_linsert, 5, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_LIST, ONE_KEY,
     "key BEFORE|AFTER pivot element", "Puts an element next to the first one that equals the pivot."},
    {"lrem", command_lrem, 4, COMMAND_WRITE, CLASS_LIST, ONE_KEY, "key count element",
     "Takes so many copies of an element out of a list: from the tail if the count is negative, and all if "
     "it is 0."},
    {"lpos", command_lpos, -3, COMMAND_READONLY, CLASS_LIST, ONE_KEY,
     "key element [RANK rank] [COUNT count] [MAXLEN length]",
     "Finds the indexes at which a list has an element."},
};

const struct command_family list_commands = COMMAND_FAMILY("list", commands);
