#include "node/config/settings.h"

#include <assert.h>

#include "node/base/memory.h"
#include "node/config/setting.h"
#include "node/config/word_list.h"

static_assert(offsetof(struct settings, file) == 0,
              "offset 0 stands for a spare field, so no row may use it");

void settings_init(struct settings *settings) {
    *settings = (struct settings){
        .file = memory_copy_text(BYTES("")),
        .dir = memory_copy_text(BYTES("")),
        .spare_fields = memory_allocate_zeroed(setting_count() * sizeof(union spare_field)),
    };
    struct buffer why = {0};
    for (size_t i = 0; i < setting_count(); i++) {
        const struct setting *setting = setting_at(i);
        if (setting->kind == SETTING_REFUSED)
            continue;
        bool parsed = setting->type->parse(setting, settings, bytes_from_text(setting->initial), &why);
        /* The working directory may have been deleted, which leaves dir empty. */
        assert(parsed || setting_field(setting, settings) == &settings->dir);
    }
    buffer_release(&why);
}

void settings_release(struct settings *settings) {
    for (size_t i = 0; i < setting_count(); i++) {
        const struct setting *setting = setting_at(i);
        if (setting->kind != SETTING_REFUSED && setting->type->owns_text)
            free(*(char **)setting_field(setting, settings));
    }
    free(settings->spare_fields);
    free(settings->file);
    buffer_release(&settings->users);
}

void settings_add_user(struct settings *settings, const char *place, const struct bytes *words,
                       size_t count) {
    struct buffer line = {0};
    word_list_join(&line, words, count);
    buffer_append_sized(&settings->users, bytes_from_text(place));
    buffer_append_sized(&settings->users, buffer_bytes(&line));
    buffer_release(&line);
}

void settings_set_primary(struct settings *settings, struct bytes host, int64_t port) {
    char *copy = memory_copy_text(host);
    free(settings->replicaof.host);
    settings->replicaof = (struct primary_address){.host = copy, .port = host.size > 0 ? port : 0};
}
