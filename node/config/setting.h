/* The table of settings, and what can be done with one of its rows. */
#pragma once

#include "node/config/settings.h"

enum setting_kind {
    SETTING_LIVE,      /* CONFIG SET may change it. */
    SETTING_IMMUTABLE, /* Read at the start only. */
    SETTING_PROTECTED, /* Immutable because a client could do harm with it. */
    SETTING_FIXED,     /* Only its default describes what lapse does, so any other value is refused. */
    SETTING_REFUSED,   /* No value does. It has neither type nor default, and CONFIG does not know it. */
    SETTING_INERT,     /* Tunes something that lapse lacks. Remembered, to no effect. */
};

struct setting {
    const char *name, *alias; /* In lower case. The alias may be NULL. */
    enum setting_kind kind;
    const struct setting_type *type;
    const char *initial;
    const char *summary;        /* If fixed or refused, the reason. NULL if inert. */
    size_t offset;              /* Of its field in struct settings; 0 if it lives in a spare field. */
    int64_t min, max;           /* Of a number, unless both are 0. */
    const char *const *choices; /* In the order of the field's enum, then NULL. */
};

union spare_field {
    bool flag;
    int64_t number;
    char *text;
};

struct setting_type {
    /* Stores the value, or changes nothing and appends the cause to why, in Redis's words where it has any.
     * Whether it succeeds does not depend on the settings. */
    bool (*parse)(const struct setting *setting, struct settings *settings, struct bytes text,
                  struct buffer *why);
    /* Appends a text that parse reads back. */
    void (*format)(const struct setting *setting, const struct settings *settings, struct buffer *out);
    bool is_list;   /* Its text is any number of words, each quoted if need be. */
    bool adds_up;   /* A directive adds to those before it, unless its value is empty. */
    bool owns_text; /* Its field starts with a pointer to free. */
};

size_t setting_count(void);
const struct setting *setting_at(size_t index);
size_t setting_index(const struct setting *setting);
/* By name or alias, in any letter case; or NULL. */
const struct setting *setting_find(struct bytes name);
/* The name or alias that an unknown name is most likely a slip for; NULL if none is close. */
const char *setting_suggest(struct bytes name);

void *setting_field(const struct setting *setting, const struct settings *settings);
/* Replaces the contents of room with the value, as CONFIG GET gives it, and returns them. */
struct bytes setting_value(const struct setting *setting, const struct settings *settings,
                           struct buffer *room);
/* False for a fixed setting that has left its default. */
bool setting_is_honoured(const struct setting *setting, const struct settings *settings);
/* Appends the reason for refusing a fixed setting, and the value that it takes. */
void setting_explain_fixed(const struct setting *setting, struct buffer *why);
