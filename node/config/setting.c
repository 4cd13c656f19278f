#include "node/config/setting.h"

#include <ctype.h>
#include <sys/param.h>

enum { MAX_NAME_BYTES = 64 };

const struct setting *setting_find(struct bytes name) {
    for (size_t i = 0; i < setting_count(); i++) {
        const struct setting *setting = setting_at(i);
        if (bytes_is_word(name, setting->name) ||
            (setting->alias != NULL && bytes_is_word(name, setting->alias)))
            return setting;
    }
    return NULL;
}

/* Levenshtein's, one row of its matrix at a time. */
static size_t edit_distance(struct bytes typed, const char *name) {
    size_t row[MAX_NAME_BYTES + 1];
    for (size_t i = 0; i <= typed.size; i++)
        row[i] = i;
    for (; *name != '\0'; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= typed.size; i++) {
            size_t replaced = diagonal + (tolower((unsigned char)typed.data[i - 1]) != *name);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[typed.size];
}

const char *setting_suggest(struct bytes name) {
    if (name.size > MAX_NAME_BYTES)
        return NULL;
    const char *nearest = NULL;
    size_t to_beat = MAX(name.size / 3, 2) + 1;
    for (size_t i = 0; i < 2 * setting_count(); i++) {
        const char *candidate = i % 2 == 0 ? setting_at(i / 2)->name : setting_at(i / 2)->alias;
        size_t distance = candidate != NULL ? edit_distance(name, candidate) : SIZE_MAX;
        if (distance < to_beat) {
            nearest = candidate;
            to_beat = distance;
        }
    }
    return nearest;
}

void *setting_field(const struct setting *setting, const struct settings *settings) {
    if (setting->offset == 0)
        return &settings->spare_fields[setting_index(setting)];
    return (char *)settings + setting->offset;
}

struct bytes setting_value(const struct setting *setting, const struct settings *settings,
                           struct buffer *room) {
    room->size = 0;
    setting->type->format(setting, settings, room);
    return buffer_bytes(room);
}

bool setting_is_honoured(const struct setting *setting, const struct settings *settings) {
    if (setting->kind != SETTING_FIXED)
        return true;
    struct buffer room = {0};
    bool honoured = bytes_is_word(setting_value(setting, settings, &room), setting->initial);
    buffer_release(&room);
    return honoured;
}

void setting_explain_fixed(const struct setting *setting, struct buffer *why) {
    buffer_printf(why, "%s, so the only value it accepts is %s", setting->summary,
                  setting->initial[0] != '\0' ? setting->initial : "\"\"");
}
