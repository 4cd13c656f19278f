/* Parses requests, in RESP or inline, where they lie. No length that a client states sizes its memory. */
#pragma once

#include "node/base/buffer.h"

struct request_limits {
    size_t max_bulk_bytes;
    bool is_unauthenticated; /* Such a client may send only enough to authenticate. */
};

/* How much of an incomplete request has been checked, so that one that comes in many pieces is not read from
 * its start each time. All zeroes before each request. */
struct request_progress {
    size_t checked_bytes, arguments_left;
};

/* The arguments of any number of requests. All zeroes is empty. */
struct request_arguments {
    struct buffer list;     /* of struct bytes, which borrow from the input or from unquoted */
    struct buffer unquoted; /* of char *, owned: the words of inline requests */
};

enum request_status { REQUEST_COMPLETE, REQUEST_INCOMPLETE, REQUEST_MALFORMED };

struct request_result {
    enum request_status status;
    size_t size;      /* Of a complete request, which may have no arguments. */
    char problem[48]; /* Of a malformed one: what follows "Protocol error: ". */
};

/* Parses the request at the front of input, which is not empty, and adds its arguments if it is complete. */
void request_parse(struct bytes input, const struct request_limits *limits, struct request_progress *progress,
                   struct request_arguments *arguments, struct request_result *result);

/* Of an incomplete request: where the argument that is arriving is said to end, or 0 if that is not known. */
size_t request_stated_end(struct bytes input, const struct request_progress *progress);

void request_arguments_clear(struct request_arguments *arguments);
void request_arguments_release(struct request_arguments *arguments);
