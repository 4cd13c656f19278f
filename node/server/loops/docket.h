/* The requests of one turn: parsed where they lie, and their keys hashed, all without the server's lock. */
#pragma once

#include "node/commands/command.h"
#include "node/resp/request.h"
#include "node/store/lookahead.h"

struct connection;

/* Of EVAL and its kin, which most often name one key. */
enum { SCRIPT_KEY_COUNT_AT = 2, SCRIPT_FIRST_KEY_AT = 3 };

struct request {
    const struct command *command; /* NULL if it is unknown. */
    size_t size;                   /* In the input. */
    size_t first_argument, argc;
    uint32_t first_key, key_end; /* In the lookahead. */
};

/* One connection's part in the turn. */
struct part {
    struct connection *connection;
    size_t first_request, request_count;
    struct request_result last; /* How parsing ended. */
};

/* All zeroes but for the server is empty. */
struct docket {
    const struct server *server; /* Borrowed. */
    struct buffer parts, requests;
    struct request_arguments arguments;
    struct lookahead lookahead;
    size_t input_bytes;
};

void docket_release(struct docket *docket);
void docket_clear(struct docket *docket);
/* Gives the connection a part, with the requests in its input if they could run now. */
void docket_add(struct docket *docket, struct connection *connection);
/* Whether it holds as much as stays in the cache. */
bool docket_is_full(const struct docket *docket);

static inline const struct bytes *docket_argv(const struct docket *docket, const struct request *request) {
    return BUFFER_ITEMS(&docket->arguments.list, struct bytes) + request->first_argument;
}
