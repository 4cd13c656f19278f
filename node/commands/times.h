/* Between the four ways in which clients write a time and the one deadline that the store keeps. */
#pragma once

#include "node/commands/command.h"

enum time_form { SECONDS_FROM_NOW, MILLISECONDS_FROM_NOW, UNIX_SECONDS, UNIX_MILLISECONDS };

struct time_argument {
    size_t index; /* Of the number in argv; 0 if the call gives no time. */
    enum time_form form;
};

/* Whether the word is EX, PX, EXAT or PXAT. */
bool time_form_parse(struct bytes word, enum time_form *form);
/* If argv[*index] is EX, PX, EXAT or PXAT, has an argument after it, and does not contradict an earlier
 * option, notes it in time and moves index on to that argument. Never replies. */
bool take_time_option(const struct call *call, size_t *index, struct time_argument *time);

/* These three read a time for the key in argv[1], and add its policy's jitter to a relative one. */

/* Both refuse, with Redis's error, a time that does not fit in 64 signed bits of Unix milliseconds. The
 * second refuses a number below 1 as well. */
bool argument_deadline(struct call *call, struct time_argument time, uint64_t *deadline_ms);
bool argument_positive_deadline(struct call *call, struct time_argument time, uint64_t *deadline_ms);
/* For a hash's field: refuses a negative number, and a time past 46 bits of Unix milliseconds. */
bool argument_field_deadline(struct call *call, struct time_argument time, uint64_t *deadline_ms);

/* For a deadline that is not due. Seconds are rounded to the nearest. */
int64_t time_from_deadline(const struct keyspace *keyspace, uint64_t deadline_ms, enum time_form form);
/* The same, but seconds are rounded up, as Redis does for fields. */
int64_t time_from_field_deadline(const struct keyspace *keyspace, uint64_t deadline_ms, enum time_form form);

/* What must be true of the old deadline for a new one to be set. */
struct conditions {
    bool if_none, if_some, if_later, if_earlier;
};

/* If the word is NX, XX, GT or LT, notes it. */
bool take_condition(struct bytes word, struct conditions *conditions);
bool conditions_hold(struct conditions conditions, uint64_t old_ms, uint64_t new_ms);
