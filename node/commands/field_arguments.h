/* Reads the arguments of the commands that name their fields after the word FIELDS and a count. A function
 * that returns false has replied with Redis's error. */
#pragma once

#include "node/commands/times.h"

/* In argv, from first up to end. */
struct field_list {
    size_t first, end;
};

struct field_options {
    struct field_list fields;
    struct conditions conditions; /* For HSETEX, if_none is FNX and if_some is FXX. */
    bool has_lifetime;            /* It was given a time, PERSIST or KEEPTTL. */
    uint64_t deadline_ms;         /* DEADLINE_NONE without a time. */
};

/* For a command that takes nothing else after its key. */
bool argument_fields(struct call *call, struct field_list *fields);

/* As in Redis 8, their options may come before or after the fields. */
bool argument_hexpire_options(struct call *call, enum time_form form, struct field_options *options);
bool argument_hgetex_options(struct call *call, struct field_options *options);
bool argument_hsetex_options(struct call *call, struct field_options *options);
