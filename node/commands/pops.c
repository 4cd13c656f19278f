#include "node/commands/pops.h"

#include "node/commands/arguments.h"
#include "node/commands/blocking.h"

struct choice {
    const struct pop_kind *kind;
    size_t first_key, key_count;
    unsigned end;
    int64_t count;
};

bool argument_pop_end(struct call *call, size_t index, const struct pop_kind *kind, unsigned *end) {
    for (*end = 0; *end < COUNT_OF(kind->end_names); ++*end)
        if (bytes_is_word(call->argv[index], kind->end_names[*end]))
            return true;
    reply_syntax_error(call->reply);
    return false;
}

/* From the number of keys on. */
static bool argument_choice(struct call *call, size_t index, const struct pop_kind *kind,
                            struct choice *choice) {
    int64_t key_count;
    if (!argument_at_least(call, index, 1, "numkeys should be greater than 0", &key_count))
        return false;
    *choice = (struct choice){kind, .first_key = index + 1, .key_count = (size_t)key_count, .count = 1};
    size_t next = choice->first_key + choice->key_count;
    if (next < call->argc && !argument_pop_end(call, next, kind, &choice->end))
        return false;
    next++;
    if (next + 1 < call->argc && bytes_is_word(call->argv[next], "count")) {
        if (!argument_at_least(call, next + 1, 1, "count should be greater than 0", &choice->count))
            return false;
        next += 2;
    }
    if (next != call->argc)
        reply_syntax_error(call->reply);
    return next == call->argc;
}

/* Returns false, without a reply, if none of the keys exists. */
static bool pop_first(struct call *call, const struct choice *choice) {
    for (size_t i = 0; i < choice->key_count; i++) {
        struct key key = keyspace_find(call->keyspace, call->argv[choice->first_key + i], FIND_WRITE);
        if (key.entry == NULL)
            continue;
        if (check_type(call, key.entry, choice->kind->type))
            choice->kind->pop(call, &key, choice->end, choice->count);
        return true;
    }
    return false;
}

static void pop_first_or_wait(struct call *call, const struct choice *choice, size_t timeout_index) {
    uint64_t timeout_ms;
    if (argument_timeout(call, timeout_index, &timeout_ms) && !pop_first(call, choice) &&
        !call_block(call, choice->first_key, choice->key_count, choice->kind->type, timeout_ms))
        reply_null_array(call->reply);
}

void run_blocking_pop(struct call *call, const struct pop_kind *kind, unsigned end) {
    pop_first_or_wait(call, &(struct choice){kind, 1, call->argc - 2, end, NO_COUNT}, call->argc - 1);
}

void run_multiple_pop(struct call *call, const struct pop_kind *kind) {
    struct choice choice;
    if (argument_choice(call, 1, kind, &choice) && !pop_first(call, &choice))
        reply_null_array(call->reply);
}

void run_blocking_multiple_pop(struct call *call, const struct pop_kind *kind) {
    struct choice choice;
    if (argument_choice(call, 2, kind, &choice))
        pop_first_or_wait(call, &choice, 1);
}
