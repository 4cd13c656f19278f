/* Writes RESP2 or RESP3 replies to a buffer. Handlers name RESP3's types, and RESP2 gets the nearest. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

enum protocol { RESP2 = 2, RESP3 = 3 };

enum { REPLY_MAX_LOANS = 32 };

/* Large strings that have their room in out, but have not been copied there yet. They are in order. */
struct reply_loans {
    size_t count;
    struct loan {
        size_t offset;
        struct bytes bytes;
    } items[REPLY_MAX_LOANS];
};

struct reply {
    struct buffer out;
    enum protocol protocol;
    size_t max_bytes; /* What out may hold. */
    bool overflowed;  /* Something did not fit and was dropped, so out must never be sent. */
    uint64_t error_count;
    struct reply_loans *loans; /* Borrowed. Set only while the store cannot change, and otherwise NULL. */
};

void reply_ok(struct reply *reply);
void reply_status(struct reply *reply, const char *text);
/* The text starts with the error's code, as in "ERR syntax error". Line ends in it become spaces. */
PRINTF_LIKE(2) void reply_error(struct reply *reply, const char *format, ...);
void reply_integer(struct reply *reply, int64_t value);
void reply_double(struct reply *reply, double value); /* Not NaN. */
void reply_bulk(struct reply *reply, struct bytes bytes);
/* For a string that lies in the store, which a brief read may borrow. No header may be put before it. */
void reply_stored(struct reply *reply, struct bytes bytes);
void reply_text(struct reply *reply, const char *text); /* As a bulk string. */
void reply_decimal(struct reply *reply, int64_t value); /* Likewise. */
void reply_verbatim(struct reply *reply, struct bytes text);
void reply_null(struct reply *reply);
void reply_null_array(struct reply *reply);
/* Bytes that are RESP already. */
void reply_raw(struct reply *reply, struct bytes encoded);

/* Each is followed by that many replies, or by twice as many for a map. */
void reply_array(struct reply *reply, size_t count);
void reply_map(struct reply *reply, size_t pair_count);
void reply_set(struct reply *reply, size_t count);
void reply_push(struct reply *reply, size_t count);
/* One member of a map. */
void reply_text_pair(struct reply *reply, const char *name, const char *text);
void reply_integer_pair(struct reply *reply, const char *name, int64_t value);

/* For what is counted as it is written: take a mark, write the members, then put a header before them. */
size_t reply_mark(const struct reply *reply);
void reply_array_at(struct reply *reply, size_t mark, size_t count);
void reply_set_at(struct reply *reply, size_t mark, size_t count);
void reply_map_at(struct reply *reply, size_t mark, size_t pair_count);
/* Takes back all that was written since the mark. */
void reply_rewind(struct reply *reply, size_t mark);
/* Copies in what it has borrowed, but for the bytes before that offset, and borrows no more. */
void reply_repay(struct reply *reply, size_t offset);
