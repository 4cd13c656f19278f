#include "node/commands/times.h"

#include <sys/param.h>

#include "node/base/integer.h"
#include "node/commands/arguments.h"
#include "node/store/policing.h"

/* Redis's limit, in the year 4199. */
static const int64_t latest_field_unix_ms = (INT64_C(1) << 46) - 1;

static int64_t unit_ms(enum time_form form) {
    return form == SECONDS_FROM_NOW || form == UNIX_SECONDS ? 1000 : 1;
}

static bool is_relative(enum time_form form) {
    return form == SECONDS_FROM_NOW || form == MILLISECONDS_FROM_NOW;
}

/* The Unix time from which the form counts. */
static int64_t origin_ms(const struct keyspace *keyspace, enum time_form form) {
    return is_relative(form) ? keyspace_unix_from_deadline(keyspace, keyspace->now_ms) : 0;
}

bool time_form_parse(struct bytes word, enum time_form *form) {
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
    if (*index + 1 == call->argc || !time_form_parse(call->argv[*index], &form) ||
        (time->index != 0 && time->form != form))
        return false;
    *time = (struct time_argument){++*index, form};
    return true;
}

OUT_OF_LINE static int64_t with_jitter(struct call *call, enum time_form form, int64_t unix_ms,
                                       int64_t latest_unix_ms) {
    int64_t now_unix_ms = origin_ms(call->keyspace, form);
    if (!is_relative(form) || unix_ms <= now_unix_ms)
        return unix_ms;
    uint64_t jitter_ms = policing_jitter_ms(call->keyspace, call->argv[1], (uint64_t)(unix_ms - now_unix_ms));
    return unix_ms + MIN((int64_t)jitter_ms, latest_unix_ms - unix_ms);
}

static inline bool read_deadline(struct call *call, struct time_argument time, int64_t least,
                                 int64_t latest_unix_ms, uint64_t *deadline_ms) {
    int64_t number, unix_ms;
    if (!argument_integer(call, time.index, &number))
        return false;
    if (number < least || __builtin_mul_overflow(number, unit_ms(time.form), &unix_ms) ||
        __builtin_add_overflow(unix_ms, origin_ms(call->keyspace, time.form), &unix_ms) ||
        unix_ms > latest_unix_ms) {
        reply_error(call->reply, "ERR invalid expire time in '%s' command", call->command->name);
        return false;
    }
    if (UNLIKELY(store_has_policies(call->keyspace->store)))
        unix_ms = with_jitter(call, time.form, unix_ms, latest_unix_ms);
    *deadline_ms = keyspace_deadline_from_unix(call->keyspace, unix_ms);
    return true;
}

bool argument_deadline(struct call *call, struct time_argument time, uint64_t *deadline_ms) {
    return read_deadline(call, time, INT64_MIN, INT64_MAX, deadline_ms);
}

bool argument_positive_deadline(struct call *call, struct time_argument time, uint64_t *deadline_ms) {
    return read_deadline(call, time, 1, INT64_MAX, deadline_ms);
}

bool argument_field_deadline(struct call *call, struct time_argument time, uint64_t *deadline_ms) {
    int64_t number;
    if (integer_parse(call->argv[time.index], &number) && number < 0) {
        reply_error(call->reply, "ERR invalid expire time, must be >= 0");
        return false;
    }
    return read_deadline(call, time, 0, latest_field_unix_ms, deadline_ms);
}

static int64_t milliseconds_for(const struct keyspace *keyspace, uint64_t deadline_ms, enum time_form form) {
    return keyspace_unix_from_deadline(keyspace, deadline_ms) - origin_ms(keyspace, form);
}

int64_t time_from_deadline(const struct keyspace *keyspace, uint64_t deadline_ms, enum time_form form) {
    int64_t time_ms = milliseconds_for(keyspace, deadline_ms, form);
    int64_t unit = unit_ms(form);
    /* Adding half a unit first would overflow for the latest deadlines. */
    return time_ms / unit + (time_ms % unit * 2 >= unit);
}

int64_t time_from_field_deadline(const struct keyspace *keyspace, uint64_t deadline_ms, enum time_form form) {
    int64_t time_ms = milliseconds_for(keyspace, deadline_ms, form);
    return time_ms / unit_ms(form) + (time_ms % unit_ms(form) > 0);
}

bool take_condition(struct bytes word, struct conditions *conditions) {
    if (bytes_is_word(word, "nx"))
        conditions->if_none = true;
    else if (bytes_is_word(word, "xx"))
        conditions->if_some = true;
    else if (bytes_is_word(word, "gt"))
        conditions->if_later = true;
    else if (bytes_is_word(word, "lt"))
        conditions->if_earlier = true;
    else
        return false;
    return true;
}

/* DEADLINE_NONE is later than any other, which is just how GT and LT treat a key without a deadline. */
bool conditions_hold(struct conditions conditions, uint64_t old_ms, uint64_t new_ms) {
    return (!conditions.if_none || old_ms == DEADLINE_NONE) &&
           (!conditions.if_some || old_ms != DEADLINE_NONE) && (!conditions.if_later || new_ms > old_ms) &&
           (!conditions.if_earlier || new_ms < old_ms);
}
