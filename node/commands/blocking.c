#include "node/commands/blocking.h"

#include "node/base/decimal.h"

bool argument_timeout(struct call *call, size_t index, uint64_t *timeout_ms) {
    long double seconds;
    if (!decimal_parse(call->argv[index], &seconds)) {
        reply_error(call->reply, "ERR timeout is not a float or out of range");
        return false;
    }
    long double exact_ms = seconds * 1000;
    if (exact_ms <= -1) {
        reply_error(call->reply, "ERR timeout is negative");
        return false;
    }
    if (exact_ms > INT64_MAX - call->keyspace->now_ms) {
        reply_error(call->reply, "ERR timeout is out of range");
        return false;
    }
    /* Rounded up, or a tiny timeout would mean none. */
    *timeout_ms = (uint64_t)exact_ms;
    *timeout_ms += *timeout_ms < exact_ms;
    return true;
}

bool call_block(struct call *call, size_t first_key, size_t key_count, enum value_type type,
                uint64_t timeout_ms) {
    return call->block != NULL &&
           call->block(call, &(struct block_request){call->argv + first_key, key_count, type, timeout_ms});
}
