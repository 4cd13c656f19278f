#include "node/commands/streams.h"

static bool parse_part(const char *at, const char *end, uint64_t *number) {
    *number = 0;
    for (const char *digit = at; digit < end; digit++)
        if (*digit < '0' || *digit > '9' || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, (unsigned)(*digit - '0'), number))
            return false;
    return at < end;
}

bool stream_id_parse(struct bytes text, uint64_t sequence, struct stream_id *id) {
    const char *dash = memchr(text.data, '-', text.size), *end = text.data + text.size;
    id->sequence = sequence;
    return parse_part(text.data, dash != NULL ? dash : end, &id->ms) &&
           (dash == NULL || parse_part(dash + 1, end, &id->sequence));
}

/* Writes backward, two digits to a division, and returns the start. */
static char *format_part(char *end, uint64_t number) {
    for (; number >= 100; number /= 100) {
        unsigned pair = (unsigned)(number % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + number % 10);
    if (number >= 10)
        *--end = (char)('0' + number / 10);
    return end;
}

struct bytes stream_id_format(char *room, struct stream_id id) {
    char *end = room + STREAM_ID_TEXT_BYTES, *at = format_part(end, id.sequence);
    *--at = '-';
    at = format_part(at, id.ms);
    return (struct bytes){at, (size_t)(end - at)};
}

static bool read_id(struct call *call, struct bytes text, uint64_t sequence, struct stream_id *id) {
    if (stream_id_parse(text, sequence, id))
        return true;
    reply_error(call->reply, "ERR Invalid stream ID specified as stream command argument");
    return false;
}

static bool read_loose_id(struct call *call, struct bytes text, uint64_t sequence, struct stream_id *id) {
    if (!bytes_equal(text, BYTES("-")) && !bytes_equal(text, BYTES("+")))
        return read_id(call, text, sequence, id);
    *id = text.data[0] == '-' ? STREAM_ID_MIN : STREAM_ID_MAX;
    return true;
}

bool argument_id(struct call *call, size_t index, struct stream_id *id) {
    return read_id(call, call->argv[index], 0, id);
}

bool argument_loose_id(struct call *call, size_t index, struct stream_id *id) {
    return read_loose_id(call, call->argv[index], 0, id);
}

bool arguments_are_ids(struct call *call, size_t first) {
    struct stream_id id;
    for (size_t i = first; i < call->argc; i++)
        if (!argument_id(call, i, &id))
            return false;
    return true;
}

static bool read_bound(struct call *call, struct bytes text, bool is_end, struct stream_id *id) {
    uint64_t sequence = is_end ? UINT64_MAX : 0;
    if (text.size < 2 || text.data[0] != '(')
        return read_loose_id(call, text, sequence, id);
    if (!read_id(call, (struct bytes){text.data + 1, text.size - 1}, sequence, id))
        return false;
    if (is_end ? stream_id_decrement(id) : stream_id_increment(id))
        return true;
    reply_error(call->reply, "ERR invalid %s ID for the interval", is_end ? "end" : "start");
    return false;
}

bool argument_start(struct call *call, size_t index, struct stream_id *id) {
    return read_bound(call, call->argv[index], false, id);
}

bool argument_end(struct call *call, size_t index, struct stream_id *id) {
    return read_bound(call, call->argv[index], true, id);
}

void reply_id(struct reply *reply, struct stream_id id) {
    char room[STREAM_ID_TEXT_BYTES];
    reply_bulk(reply, stream_id_format(room, id));
}

void reply_item(struct reply *reply, const struct stream_item *item) {
    reply_array(reply, 2);
    reply_id(reply, item->id);
    reply_array(reply, 2 * packed_words_count(item->names));
    for (struct bytes names = item->names, values = item->values; names.size > 0;) {
        reply_bulk(reply, packed_words_take(&names));
        reply_bulk(reply, packed_words_take(&values));
    }
}

void reply_items(struct reply *reply, struct stream_iterator *iterator, size_t limit) {
    size_t mark = reply_mark(reply), count = 0;
    for (struct stream_item item; count < limit && stream_next(iterator, &item); count++)
        reply_item(reply, &item);
    reply_array_at(reply, mark, count);
}
