#include "node/config/running.h"

#include <assert.h>

#include "node/base/glob.h"
#include "node/config/types.h"

/* An exact name is answered as the client spelled it, which is how the client will look it up. */
static bool find_spelling(const char *name, const struct bytes *patterns, size_t count,
                          struct bytes *spelling) {
    for (size_t i = 0; name != NULL && i < count; i++) {
        *spelling = bytes_is_word(patterns[i], name) ? patterns[i] : bytes_from_text(name);
        if (glob_matches_any_case(patterns[i], *spelling))
            return true;
    }
    return false;
}

size_t settings_match(const struct settings *settings, const struct bytes *patterns, size_t count,
                      setting_visitor *visit, void *context) {
    size_t visited = 0;
    struct buffer room = {0};
    for (size_t i = 0; i < setting_count(); i++) {
        const struct setting *setting = setting_at(i);
        const char *names[] = {setting->name, setting->alias};
        for (size_t j = 0; setting->kind != SETTING_REFUSED && j < COUNT_OF(names); j++) {
            struct bytes spelling;
            if (find_spelling(names[j], patterns, count, &spelling)) {
                visit(context, spelling, setting_value(setting, settings, &room));
                visited++;
            }
        }
    }
    buffer_release(&room);
    return visited;
}

static struct buffer *blame(struct buffer *why, struct bytes name) {
    buffer_printf(why, "CONFIG SET failed (possibly related to argument '%.*s') - ", BYTES_SHOWN(name));
    return why;
}

/* A repeat ends the search, so it compares no more names than the table has. */
static bool check_names(const struct bytes *words, size_t pair_count, struct buffer *why) {
    for (size_t i = 0; i < pair_count; i++) {
        struct bytes name = words[2 * i];
        const struct setting *setting = setting_find(name);
        if (setting == NULL || setting->kind == SETTING_REFUSED)
            return refuse(why, "Unknown option or number of arguments for CONFIG SET - '%.*s'",
                          BYTES_SHOWN(name));
        if (setting->kind == SETTING_IMMUTABLE)
            return refuse(blame(why, name), "can't set immutable config");
        if (setting->kind == SETTING_PROTECTED)
            return refuse(blame(why, name), "can't set protected config");
        const char *known_as = bytes_is_word(name, setting->name) ? setting->name : setting->alias;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (bytes_is_word(words[2 * earlier], known_as))
                return refuse(blame(why, name), "duplicate parameter");
    }
    return true;
}

static bool assign_all(struct settings *settings, const struct bytes *words, size_t pair_count,
                       struct buffer *why) {
    struct buffer cause = {0};
    for (size_t i = 0; i < pair_count; i++) {
        const struct setting *setting = setting_find(words[2 * i]);
        if (setting->type->parse(setting, settings, words[2 * i + 1], &cause)) {
            if (setting_is_honoured(setting, settings))
                continue;
            setting_explain_fixed(setting, &cause);
        }
        refuse(blame(why, words[2 * i]), "%s", cause.data);
        buffer_release(&cause);
        return false;
    }
    return true;
}

bool settings_change(struct settings *settings, const struct bytes *words, size_t pair_count,
                     struct buffer *why) {
    if (!check_names(words, pair_count, why))
        return false;
    /* A rehearsal on other settings leaves nothing to undo. */
    struct settings rehearsal;
    settings_init(&rehearsal);
    bool valid = assign_all(&rehearsal, words, pair_count, why);
    settings_release(&rehearsal);
    if (!valid)
        return false;
    bool assigned = assign_all(settings, words, pair_count, why);
    assert(assigned);
    return assigned;
}
