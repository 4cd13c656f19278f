#include "node/resp/reply.h"

#include <assert.h>
#include <sys/param.h>

#include "node/base/integer.h"
#include "node/base/score.h"

enum {
    MAX_HEADER_BYTES = 1 + INTEGER_MAX_TEXT_BYTES + 2,
    SMALLEST_LOAN_BYTES = 8192,
    /* A socket takes little more at once. Copying more is slow, and must count as the command's time. */
    LARGEST_LOAN_BYTES = 4 << 20,
};

/* Returns room for size bytes, or NULL past the limit. */
static char *reserve(struct reply *reply, size_t size) {
    if (UNLIKELY(reply->out.size + size > reply->max_bytes)) {
        reply->overflowed = true;
        return NULL;
    }
    return buffer_reserve(&reply->out, size);
}

static char *put_line_end(char *at) {
    at[0] = '\r';
    at[1] = '\n';
    return at + 2;
}

static char *put_header(char *at, char type, int64_t number) {
    *at++ = type;
    return put_line_end(at + integer_format(at, number));
}

static void commit(struct reply *reply, const char *end) {
    reply->out.size = (size_t)(end - reply->out.data);
}

static void write_header(struct reply *reply, char type, int64_t number) {
    char *at = reserve(reply, MAX_HEADER_BYTES);
    if (at != NULL)
        commit(reply, put_header(at, type, number));
}

static void write_line(struct reply *reply, char type, struct bytes text) {
    char *at = reserve(reply, 1 + text.size + 2);
    if (at == NULL)
        return;
    *at++ = type;
    commit(reply, put_line_end(mempcpy(at, text.data, text.size)));
}

void reply_raw(struct reply *reply, struct bytes encoded) {
    char *at = reserve(reply, encoded.size);
    if (at != NULL)
        commit(reply, mempcpy(at, encoded.data, encoded.size));
}

void reply_ok(struct reply *reply) {
    reply_raw(reply, BYTES("+OK\r\n"));
}

void reply_status(struct reply *reply, const char *text) {
    write_line(reply, '+', bytes_from_text(text));
}

void reply_error(struct reply *reply, const char *format, ...) {
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\r' || text.data[i] == '\n')
            text.data[i] = ' ';
    write_line(reply, '-', buffer_bytes(&text));
    buffer_release(&text);
    reply->error_count++;
}

void reply_integer(struct reply *reply, int64_t value) {
    write_header(reply, ':', value);
}

void reply_double(struct reply *reply, double value) {
    char room[SCORE_MAX_TEXT_BYTES];
    struct bytes text = score_format(room, value);
    if (reply->protocol == RESP3)
        write_line(reply, ',', text);
    else
        reply_bulk(reply, text);
}

void reply_bulk(struct reply *reply, struct bytes bytes) {
    char *at = reserve(reply, MAX_HEADER_BYTES + bytes.size + 2);
    if (at == NULL)
        return;
    at = put_header(at, '$', (int64_t)bytes.size);
    commit(reply, put_line_end(mempcpy(at, bytes.data, bytes.size)));
}

void reply_stored(struct reply *reply, struct bytes bytes) {
    if (bytes.size < SMALLEST_LOAN_BYTES || bytes.size > LARGEST_LOAN_BYTES || reply->loans == NULL ||
        reply->loans->count == REPLY_MAX_LOANS) {
        reply_bulk(reply, bytes);
        return;
    }
    char *at = reserve(reply, MAX_HEADER_BYTES + bytes.size + 2);
    if (at == NULL)
        return;
    at = put_header(at, '$', (int64_t)bytes.size);
    reply->loans->items[reply->loans->count++] = (struct loan){(size_t)(at - reply->out.data), bytes};
    commit(reply, put_line_end(at + bytes.size));
}

void reply_repay(struct reply *reply, size_t offset) {
    struct reply_loans *loans = reply->loans;
    for (; loans != NULL && loans->count > 0; loans->count--) {
        const struct loan *loan = &loans->items[loans->count - 1];
        size_t skipped = MIN(MAX(offset, loan->offset) - loan->offset, loan->bytes.size);
        memcpy(reply->out.data + loan->offset + skipped, loan->bytes.data + skipped,
               loan->bytes.size - skipped);
    }
    reply->loans = NULL;
}

void reply_text(struct reply *reply, const char *text) {
    reply_bulk(reply, bytes_from_text(text));
}

void reply_decimal(struct reply *reply, int64_t value) {
    char text[INTEGER_MAX_TEXT_BYTES];
    reply_bulk(reply, (struct bytes){text, integer_format(text, value)});
}

void reply_verbatim(struct reply *reply, struct bytes text) {
    if (reply->protocol == RESP2) {
        reply_bulk(reply, text);
        return;
    }
    struct bytes format = BYTES("txt:");
    write_header(reply, '=', (int64_t)(format.size + text.size));
    reply_raw(reply, format);
    reply_raw(reply, text);
    reply_raw(reply, BYTES("\r\n"));
}

void reply_null(struct reply *reply) {
    reply_raw(reply, reply->protocol == RESP3 ? BYTES("_\r\n") : BYTES("$-1\r\n"));
}

void reply_null_array(struct reply *reply) {
    reply_raw(reply, reply->protocol == RESP3 ? BYTES("_\r\n") : BYTES("*-1\r\n"));
}

void reply_array(struct reply *reply, size_t count) {
    write_header(reply, '*', (int64_t)count);
}

void reply_map(struct reply *reply, size_t pair_count) {
    if (reply->protocol == RESP3)
        write_header(reply, '%', (int64_t)pair_count);
    else
        reply_array(reply, pair_count * 2);
}

void reply_set(struct reply *reply, size_t count) {
    write_header(reply, reply->protocol == RESP3 ? '~' : '*', (int64_t)count);
}

void reply_push(struct reply *reply, size_t count) {
    write_header(reply, reply->protocol == RESP3 ? '>' : '*', (int64_t)count);
}

void reply_text_pair(struct reply *reply, const char *name, const char *text) {
    reply_text(reply, name);
    reply_text(reply, text);
}

void reply_integer_pair(struct reply *reply, const char *name, int64_t value) {
    reply_text(reply, name);
    reply_integer(reply, value);
}

size_t reply_mark(const struct reply *reply) {
    return reply->out.size;
}

static void insert_header(struct reply *reply, size_t mark, void (*write)(struct reply *, size_t),
                          size_t count) {
    size_t members_end = reply->out.size;
    write(reply, count);
    if (reply->overflowed)
        return;
    char header[MAX_HEADER_BYTES];
    size_t header_size = reply->out.size - members_end;
    char *members = reply->out.data + mark;
    memcpy(header, reply->out.data + members_end, header_size);
    memmove(members + header_size, members, members_end - mark);
    memcpy(members, header, header_size);
}

void reply_array_at(struct reply *reply, size_t mark, size_t count) {
    insert_header(reply, mark, reply_array, count);
}

void reply_set_at(struct reply *reply, size_t mark, size_t count) {
    insert_header(reply, mark, reply_set, count);
}

void reply_map_at(struct reply *reply, size_t mark, size_t pair_count) {
    insert_header(reply, mark, reply_map, pair_count);
}

void reply_rewind(struct reply *reply, size_t mark) {
    assert(mark <= reply->out.size);
    reply->out.size = mark;
    struct reply_loans *loans = reply->loans;
    while (loans != NULL && loans->count > 0 && loans->items[loans->count - 1].offset >= mark)
        loans->count--;
}
