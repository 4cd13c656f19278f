#include "node/commands/times.h"

#include "node/commands/arguments.h"

static int64_t unit_ms(enum time_form form) {
    return form == SECONDS_FROM_NOW || form == UNIX_SECONDS ? 1000 : 1;
}

/* The Unix time from which the form counts. */
static int64_t origin_ms(const struct keyspace *keyspace, enum time_form form) {
    bool is_relative = form == SECONDS_FROM_NOW || form == MILLISECONDS_FROM_NOW;
    return is_relative ? keyspace_unix_from_deadline(keyspace, keyspace->now_ms) : 0;
}

static bool parse_form(struct bytes word, enum time_form *form) {
    if (bytes_is_word(word, "ex"))
        *form = SECONDS_FROM_NOW;
    else if (bytes_is_word(word, "px"))
        *form = MILLISECONDS_FROM_NOW;
    else if (bytes_is_word(word, "exat"))
        *form = UNIX_SECONDS;
    else if (bytes_is_word(word, "pxat"))
        *form = UNIX_MILLISECONDS;
    else
        return false;
    return true;
}

bool take_time_option(const struct call *call, size_t *index, struct time_argument *time) {
    enum time_form form;
    if (*index + 1 == call->argc || !parse_form(call->argv[*index], &form) ||
        (time->index != 0 && time->form != form))
        return false;
    *time = (struct time_argument){++*index, form};
    return true;
}

static bool read_deadline(struct call *call, struct time_argument time, int64_t least,
                          uint64_t *deadline_ms) {
    int64_t number, unix_ms;
    if (!argument_integer(call, time.index, &number))
        return false;
    if (number < least || __builtin_mul_overflow(number, unit_ms(time.form), &unix_ms) ||
        __builtin_add_overflow(unix_ms, origin_ms(call->keyspace, time.form), &unix_ms)) {
        reply_error(call->reply, "ERR invalid expire time in '%s' command", call->command->name);
        return false;
    }
    *deadline_ms = keyspace_deadline_from_unix(call->keyspace, unix_ms);
    return true;
}

bool argument_deadline(struct call *call, struct time_argument time, uint64_t *deadline_ms) {
    return read_deadline(call, time, INT64_MIN, deadline_ms);
}

bool argument_positive_deadline(struct call *call, struct time_argument time, uint64_t *deadline_ms) {
    return read_deadline(call, time, 1, deadline_ms);
}

int64_t time_from_deadline(const struct keyspace *keyspace, uint64_t deadline_ms, enum time_form form) {
    int64_t time_ms = keyspace_unix_from_deadline(keyspace, deadline_ms) - origin_ms(keyspace, form);
    int64_t unit = unit_ms(form);
    /* Adding half a unit first would overflow for the latest deadlines. */
    return time_ms / unit + (time_ms % unit * 2 >= unit);
}
