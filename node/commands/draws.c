#include "node/commands/draws.h"

#include <inttypes.h>

#include "node/commands/arguments.h"

/* Nothing else ties the work of a draw with repeats to the size of the data or of the request. */
enum { MAX_REPEATED_DRAWS = 10 * 1000 * 1000 };

bool argument_draw(struct call *call, const char *values_word, struct draw_request *request) {
    int64_t count;
    if (!argument_signed_count(call, 2, &count))
        return false;
    *request = (struct draw_request){(size_t)imaxabs(count), count >= 0, call->argc > 3};
    if (request->with_values &&
        (call->argc > 4 || values_word == NULL || !bytes_is_word(call->argv[3], values_word))) {
        reply_syntax_error(call->reply);
        return false;
    }
    if (request->with_values && request->count > INT64_MAX / 2) {
        reply_error(call->reply, "ERR value is out of range");
        return false;
    }
    return true;
}

bool draw_begin_reply(struct call *call, struct draw_request *request, size_t element_count) {
    if ((request->is_distinct || element_count == 0) && request->count > element_count)
        request->count = element_count;
    if (!request->is_distinct && request->count > MAX_REPEATED_DRAWS) {
        reply_error(call->reply, "ERR value is out of range, draw at most %d with repeats in one call",
                    MAX_REPEATED_DRAWS);
        return false;
    }
    bool is_flat = request->with_values && call->reply->protocol == RESP2;
    reply_array(call->reply, is_flat ? 2 * request->count : request->count);
    return true;
}
