#include "node/commands/field_arguments.h"

#include "node/base/integer.h"
#include "node/commands/arguments.h"

static bool refuse_unknown(struct call *call, struct bytes word) {
    reply_error(call->reply, "ERR unknown argument: %.*s", BYTES_SHOWN(word));
    return false;
}

bool argument_fields(struct call *call, struct field_list *fields) {
    int64_t count;
    *fields = (struct field_list){4, call->argc};
    if (!bytes_is_word(call->argv[2], "fields"))
        return call_refuse(call, "Mandatory argument FIELDS is missing or not at the right position");
    if (!integer_parse(call->argv[3], &count) || count < 1)
        return call_refuse(call, "Number of fields must be a positive integer");
    if ((size_t)count != fields->end - fields->first)
        return call_refuse(call, "The `numfields` parameter must match the number of arguments");
    return true;
}

/* How the commands with options differ. */
struct grammar {
    size_t first, words_per_field;
    const char *cut_short, *bad_count; /* The errors for FIELDS. */
    /* Reads the option at *index, and leaves that at its last word. */
    bool (*read_option)(struct call *call, size_t *index, struct field_options *options);
};

static bool read_fields(struct call *call, const struct grammar *grammar, size_t *index,
                        struct field_list *fields) {
    int64_t count;
    size_t first = *index + 2;
    if (fields->first != 0)
        return call_refuse(call, "FIELDS keyword specified multiple times");
    if (first >= call->argc)
        return call_refuse(call, grammar->cut_short);
    if (!integer_parse(call->argv[first - 1], &count) || count < 1 || count > INT32_MAX)
        return call_refuse(call, grammar->bad_count);
    *fields = (struct field_list){first, first + (size_t)count * grammar->words_per_field};
    *index = fields->end - 1;
    return fields->end <= call->argc || call_refuse(call, "wrong number of arguments");
}

static bool read_options(struct call *call, const struct grammar *grammar, struct field_options *options) {
    for (size_t i = grammar->first; i < call->argc; i++)
        if (!(bytes_is_word(call->argv[i], "fields") ? read_fields(call, grammar, &i, &options->fields)
                                                     : grammar->read_option(call, &i, options)))
            return false;
    return options->fields.first != 0 || call_refuse(call, "missing FIELDS argument");
}

static bool read_hexpire_option(struct call *call, size_t *index, struct field_options *options) {
    return take_condition(call->argv[*index], &options->conditions) ||
           refuse_unknown(call, call->argv[*index]);
}

bool argument_hexpire_options(struct call *call, enum time_form form, struct field_options *options) {
    static const struct grammar grammar = {3, 1, "FIELDS requires at least numfields and one field argument",
                                           "Parameter `numFields` should be greater than 0",
                                           read_hexpire_option};
    *options = (struct field_options){.has_lifetime = true};
    if (!argument_field_deadline(call, (struct time_argument){2, form}, &options->deadline_ms) ||
        !read_options(call, &grammar, options))
        return false;
    struct conditions given = options->conditions;
    return given.if_none + given.if_some + given.if_later + given.if_earlier <= 1 ||
           call_refuse(call, "Multiple condition flags specified");
}

/* A time, or the one word that the command takes in place of it. */
static bool read_lifetime(struct call *call, size_t *index, const char *other_word, const char *conflict,
                          struct field_options *options) {
    enum time_form form;
    bool is_time = time_form_parse(call->argv[*index], &form);
    if (!is_time && !bytes_is_word(call->argv[*index], other_word))
        return refuse_unknown(call, call->argv[*index]);
    if (options->has_lifetime)
        return call_refuse(call, conflict);
    options->has_lifetime = true;
    if (!is_time)
        return true;
    if (++*index == call->argc)
        return call_refuse(call, "missing expire time");
    return argument_field_deadline(call, (struct time_argument){*index, form}, &options->deadline_ms);
}

static bool read_hgetex_option(struct call *call, size_t *index, struct field_options *options) {
    return read_lifetime(call, index, "persist",
                         "Only one of EX, PX, EXAT, PXAT or PERSIST arguments can be specified", options);
}

bool argument_hgetex_options(struct call *call, struct field_options *options) {
    static const struct grammar grammar = {2, 1, "wrong number of arguments", "invalid number of fields",
                                           read_hgetex_option};
    *options = (struct field_options){.deadline_ms = DEADLINE_NONE};
    return read_options(call, &grammar, options);
}

static bool read_hsetex_option(struct call *call, size_t *index, struct field_options *options) {
    bool if_none = bytes_is_word(call->argv[*index], "fnx"),
         if_some = bytes_is_word(call->argv[*index], "fxx");
    if (!if_none && !if_some)
        return read_lifetime(call, index, "keepttl",
                             "Only one of EX, PX, EXAT, PXAT or KEEPTTL arguments can be specified", options);
    if (options->conditions.if_none || options->conditions.if_some)
        return call_refuse(call, "Only one of FXX or FNX arguments can be specified");
    options->conditions = (struct conditions){.if_none = if_none, .if_some = if_some};
    return true;
}

bool argument_hsetex_options(struct call *call, struct field_options *options) {
    static const struct grammar grammar = {2, 2, "wrong number of arguments", "invalid number of fields",
                                           read_hsetex_option};
    *options = (struct field_options){.deadline_ms = DEADLINE_NONE};
    return read_options(call, &grammar, options);
}
