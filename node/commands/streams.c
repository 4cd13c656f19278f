/* Adding, removing and listing the items of a stream. */
#include "node/commands/streams.h"

#include "node/base/memory.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"

enum { DEFAULT_TRIM_LIMIT = 100 * STREAM_BLOCK_ITEMS, SMALL_ITEM_BYTES = 1024 };

/* Of XADD and XTRIM. */
struct options {
    struct stream_trim trim;
    bool trims, has_limit, needs_key;
    size_t end; /* The index of the first argument that is not an option. */
};

static bool read_size(struct call *call, size_t index, const char *complaint, size_t *size) {
    int64_t number;
    if (!argument_integer(call, index, &number))
        return false;
    *size = (size_t)number;
    return number >= 0 || call_refuse(call, complaint);
}

/* Leaves the end at the option's last argument. */
static bool read_threshold(struct call *call, bool is_length, struct options *options) {
    if (options->trims)
        return call_refuse(call,
                           "syntax error, MAXLEN and MINID options at the same time are not compatible");
    options->trims = true;
    struct bytes sign = call->argv[++options->end];
    if (options->end + 1 < call->argc && (bytes_equal(sign, BYTES("~")) || bytes_equal(sign, BYTES("=")))) {
        options->trim.is_approximate = sign.data[0] == '~';
        options->end++;
    }
    return is_length
               ? read_size(call, options->end, "The MAXLEN argument must be >= 0.", &options->trim.max_length)
               : argument_id(call, options->end, &options->trim.min_id);
}

static bool read_options(struct call *call, bool is_add, struct options *options) {
    *options = (struct options){.trim.max_length = SIZE_MAX, .end = 2};
    for (; options->end < call->argc; options->end++) {
        struct bytes word = call->argv[options->end];
        bool has_value = options->end + 1 < call->argc, is_length = bytes_is_word(word, "maxlen");
        if (has_value && (is_length || bytes_is_word(word, "minid"))) {
            if (!read_threshold(call, is_length, options))
                return false;
        } else if (has_value && bytes_is_word(word, "limit")) {
            options->has_limit = true;
            if (!read_size(call, ++options->end, "The LIMIT argument must be >= 0.", &options->trim.limit))
                return false;
        } else if (is_add && bytes_is_word(word, "nomkstream")) {
            options->needs_key = true;
        } else {
            return is_add || call_refuse(call, "syntax error");
        }
    }
    return true;
}

static bool settle_limit(struct call *call, bool is_add, struct options *options) {
    if (options->trim.limit > 0 && !options->trims)
        return call_refuse(call, "syntax error, LIMIT cannot be used without specifying a trimming strategy");
    if (!is_add && !options->trims)
        return call_refuse(call, "syntax error, XTRIM must be called with a trimming strategy");
    if (options->has_limit && !options->trim.is_approximate)
        return call_refuse(call, "syntax error, LIMIT cannot be used without the special ~ option");
    if (options->trim.limit == 0)
        options->trim.limit = options->has_limit ? SIZE_MAX : DEFAULT_TRIM_LIMIT;
    return true;
}

static size_t trim(struct call *call, struct key *key, const struct stream_trim *how) {
    struct stream_id last;
    size_t count = stream_measure_trim(stream_of(key->entry), how, &last);
    if (count > 0)
        change_stream(call, key, change_at_id(CHANGE_STREAM_TRIM, last), CAUSE_XTRIM);
    return count;
}

static void command_xtrim(struct call *call) {
    struct options options;
    struct key key;
    if (read_options(call, false, &options) && settle_limit(call, false, &options) &&
        argument_key(call, VALUE_STREAM, FIND_WRITE, &key))
        reply_integer(call->reply, key.entry != NULL ? (int64_t)trim(call, &key, &options.trim) : 0);
}

enum id_form { ID_GIVEN, ID_NEXT_SEQUENCE, ID_FROM_CLOCK };

static bool read_new_id(struct call *call, size_t index, enum id_form *form, struct stream_id *id) {
    struct bytes text = call->argv[index];
    if (bytes_equal(text, BYTES("*"))) {
        *form = ID_FROM_CLOCK;
        *id = (struct stream_id){(uint64_t)call_unix_ms(call), 0};
        return true;
    }
    const char *dash = memchr(text.data, '-', text.size);
    bool is_open = dash != NULL && dash + 2 == text.data + text.size && dash[1] == '*' &&
                   stream_id_parse((struct bytes){text.data, text.size - 2}, 0, id);
    *form = is_open ? ID_NEXT_SEQUENCE : ID_GIVEN;
    return is_open || argument_id(call, index, id);
}

static bool settle_id(struct call *call, const struct entry *entry, enum id_form form, struct stream_id *id) {
    struct stream_id last = entry != NULL ? stream_state(stream_of(entry))->last_id : STREAM_ID_MIN,
                     next = last;
    if (!stream_id_increment(&next))
        return call_refuse(call, "The stream has exhausted the last possible ID, unable to add more items");
    if (stream_id_is_before(last, *id))
        return true;
    bool takes_next = form == ID_FROM_CLOCK || (form == ID_NEXT_SEQUENCE && next.ms == id->ms);
    *id = next;
    return takes_next ||
           call_refuse(call, "The ID specified in XADD is equal or smaller than the target stream top item");
}

/* Packs every second argument, and moves the room past them. */
static struct bytes pack_alternate(const struct call *call, size_t first, char **room) {
    const char *start = *room;
    for (size_t i = first; i < call->argc; i += 2)
        *room = packed_words_write(*room, call->argv[i]);
    return (struct bytes){start, (size_t)(*room - start)};
}

static bool add_item(struct call *call, struct key *key, struct stream_id id, size_t first_name) {
    size_t most_bytes = 0;
    for (size_t i = first_name; i < call->argc; i++)
        most_bytes += VARINT_MAX_BYTES + call->argv[i].size;
    if (most_bytes > STREAM_MAX_ITEM_BYTES)
        return call_refuse(call, "Elements are too large to be stored");
    char small[SMALL_ITEM_BYTES];
    char *large = most_bytes > sizeof small ? memory_allocate(most_bytes) : NULL;
    char *room = large != NULL ? large : small;
    struct stream_item item = {.id = id, .names = pack_alternate(call, first_name, &room)};
    item.values = pack_alternate(call, first_name + 1, &room);
    change_stream(call, key, stream_add_change(&item), CAUSE_XADD);
    free(large);
    return true;
}

static void command_xadd(struct call *call) {
    struct options options;
    enum id_form form = ID_GIVEN;
    struct stream_id id = STREAM_ID_MIN;
    if (!read_options(call, true, &options) ||
        (options.end < call->argc && !read_new_id(call, options.end, &form, &id)) ||
        !settle_limit(call, true, &options))
        return;
    struct key key;
    if (call->argc < options.end + 3 || (call->argc - options.end) % 2 == 0) {
        reply_arity_error(call->reply, call->command);
    } else if (form == ID_GIVEN && stream_id_equal(id, STREAM_ID_MIN)) {
        call_refuse(call, "The ID specified in XADD must be greater than 0-0");
    } else if (!argument_key(call, VALUE_STREAM, FIND_WRITE, &key)) {
        return;
    } else if (key.entry == NULL && options.needs_key) {
        reply_null(call->reply);
    } else if (settle_id(call, key.entry, form, &id) && add_item(call, &key, id, options.end + 1)) {
        reply_id(call->reply, id);
        if (options.trims)
            trim(call, &key, &options.trim);
    }
}

static void command_xdel(struct call *call) {
    struct key key;
    if (!argument_key(call, VALUE_STREAM, FIND_WRITE, &key) ||
        (key.entry != NULL && !arguments_are_ids(call, 2)))
        return;
    int64_t count = 0;
    enum cause cause = CAUSE_XDEL;
    for (size_t i = 2; key.entry != NULL && i < call->argc; i++) {
        struct stream_id id;
        struct stream_item item;
        if (stream_id_parse(call->argv[i], 0, &id) && stream_find(stream_of(key.entry), id, &item)) {
            change_stream(call, &key, change_at_id(CHANGE_STREAM_REMOVE, id), cause_take(&cause));
            count++;
        }
    }
    reply_integer(call->reply, count);
}

/* What the call leaves out is 0-0, or STREAM_UNKNOWN. */
static bool read_state(struct call *call, struct stream_state *state) {
    *state = (struct stream_state){.added_count = (uint64_t)STREAM_UNKNOWN};
    if (!argument_id(call, 2, &state->last_id))
        return false;
    for (size_t i = 3; i < call->argc; i += 2) {
        bool has_value = i + 1 < call->argc;
        if (has_value && bytes_is_word(call->argv[i], "entriesadded")) {
            size_t count;
            if (!read_size(call, i + 1, "entries_added must be positive", &count))
                return false;
            state->added_count = count;
        } else if (!has_value || !bytes_is_word(call->argv[i], "maxdeletedid")) {
            return call_refuse(call, "syntax error");
        } else if (!argument_id(call, i + 1, &state->max_deleted_id)) {
            return false;
        } else if (stream_id_is_before(state->last_id, state->max_deleted_id)) {
            return call_refuse(
                call, "The ID specified in XSETID is smaller than the provided max_deleted_entry_id");
        }
    }
    return true;
}

static bool settle_state(struct call *call, const struct stream *stream, struct stream_state *state) {
    const struct stream_state *old = stream_state(stream);
    if (stream_id_is_before(state->last_id, old->max_deleted_id))
        return call_refuse(call, "The ID specified in XSETID is smaller than current max_deleted_entry_id");
    if (stream_id_is_before(state->last_id, stream_top_id(stream)))
        return call_refuse(call, "The ID specified in XSETID is smaller than the target stream top item");
    if (state->added_count < stream_length(stream))
        return call_refuse(call,
                           "The entries_added specified in XSETID is smaller than the target stream length");
    if (state->added_count == (uint64_t)STREAM_UNKNOWN)
        state->added_count = old->added_count;
    if (stream_id_equal(state->max_deleted_id, STREAM_ID_MIN))
        state->max_deleted_id = old->max_deleted_id;
    return true;
}

static void command_xsetid(struct call *call) {
    struct stream_state state;
    struct key key;
    if (!read_state(call, &state) || !argument_key(call, VALUE_STREAM, FIND_WRITE, &key))
        return;
    if (key.entry == NULL) {
        call_refuse(call, "no such key");
    } else if (settle_state(call, stream_of(key.entry), &state)) {
        struct buffer scratch = {0};
        change_stream(call, &key, stream_state_change(&state, &scratch), CAUSE_XSETID);
        buffer_release(&scratch);
        reply_ok(call->reply);
    }
}

static void command_xlen(struct call *call) {
    struct key key;
    if (argument_key(call, VALUE_STREAM, FIND_READ, &key))
        reply_integer(call->reply, key.entry != NULL ? (int64_t)stream_length(stream_of(key.entry)) : 0);
}

static bool read_count(struct call *call, int64_t *count) {
    *count = INT64_MAX;
    for (size_t i = 4; i < call->argc; i += 2) {
        if (i + 1 == call->argc || !bytes_is_word(call->argv[i], "count"))
            return call_refuse(call, "syntax error");
        if (!argument_integer(call, i + 1, count))
            return false;
    }
    return true;
}

static void range(struct call *call, bool is_backward) {
    struct stream_id first, last;
    int64_t count;
    struct key key;
    if (!argument_start(call, is_backward ? 3 : 2, &first) ||
        !argument_end(call, is_backward ? 2 : 3, &last) || !read_count(call, &count) ||
        !argument_key(call, VALUE_STREAM, FIND_READ, &key))
        return;
    if (key.entry == NULL) {
        reply_array(call->reply, 0);
    } else if (count <= 0) {
        reply_null_array(call->reply);
    } else {
        struct stream_iterator iterator;
        stream_iterate(&iterator, stream_of(key.entry), first, last, is_backward);
        reply_items(call->reply, &iterator, (size_t)count);
    }
}

static void command_xrange(struct call *call) {
    range(call, false);
}

static void command_xrevrange(struct call *call) {
    range(call, true);
}

#define GROWING (COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_FAST)

static const struct command commands[] = {
    {"xadd", command_xadd, -5, GROWING, CLASS_STREAM, ONE_KEY,
     "key [NOMKSTREAM] [MAXLEN|MINID [=|~] threshold [LIMIT count]] *|id field value [field value ...]",
     "Adds an entry at the end of a stream."},
    {"xtrim", command_xtrim, -4, COMMAND_WRITE, CLASS_STREAM, ONE_KEY,
     "key MAXLEN|MINID [=|~] threshold [LIMIT count]", "Removes the oldest entries of a stream."},
    {"xdel", command_xdel, -3, COMMAND_WRITE | COMMAND_FAST, CLASS_STREAM, ONE_KEY, "key id [id ...]",
     "Removes the entries with these ids."},
    {"xsetid", command_xsetid, -3, GROWING, CLASS_STREAM, ONE_KEY,
     "key id [ENTRIESADDED count] [MAXDELETEDID id]", "Sets the id that a stream's next entry must exceed."},
    {"xlen", command_xlen, 2, COMMAND_READONLY | COMMAND_FAST, CLASS_STREAM, ONE_KEY, "key",
     "Counts the entries of a stream."},
    {"xrange", command_xrange, -4, COMMAND_READONLY, CLASS_STREAM, ONE_KEY, "key start end [COUNT count]",
     "Lists the entries between two ids, the oldest first."},
    {"xrevrange", command_xrevrange, -4, COMMAND_READONLY, CLASS_STREAM, ONE_KEY,
     "key end start [COUNT count]", "Lists the entries between two ids, the newest first."},
};

const struct command_family stream_commands = COMMAND_FAMILY("stream", commands);
