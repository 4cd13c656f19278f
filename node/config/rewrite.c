/* CONFIG REWRITE. It loads the file afresh, and touches only the settings that come out differently from the
 * running ones. So units, spelling and includes survive, and a default stays a default. */
#include <errno.h>
#include <sys/stat.h>

#include "node/config/loader.h"
#include "node/config/running.h"
#include "node/config/text_file.h"
#include "node/config/types.h"
#include "node/config/word_list.h"

#define FAILURE "Rewriting config file: "

struct rewrite {
    const struct settings *running;
    const struct loader *saved;
    struct bytes line_ending; /* The file's own. */
    bool replaces_users;
    struct buffer out;
};

static bool has_changed(const struct rewrite *rewrite, const struct setting *setting) {
    if (setting == NULL || setting->kind == SETTING_REFUSED)
        return false;
    struct buffer now = {0}, before = {0};
    bool same = bytes_equal(setting_value(setting, rewrite->running, &now),
                            setting_value(setting, rewrite->saved->settings, &before));
    buffer_release(&now);
    buffer_release(&before);
    return !same;
}

static void write_directive(struct rewrite *rewrite, const struct setting *setting) {
    struct buffer room = {0};
    struct bytes value = setting_value(setting, rewrite->running, &room);
    bool is_included = rewrite->saved->origins[setting_index(setting)].is_included;
    if (setting->type == &primary_type && value.size == 0) {
        /* A primary needs no line, except to override an included file. */
        if (!is_included)
            return;
        value = BYTES("no one");
    }
    if (setting->type->adds_up && is_included && value.size > 0) {
        buffer_printf(&rewrite->out, "%s \"\"", setting->name);
        buffer_append(&rewrite->out, rewrite->line_ending);
    }
    buffer_printf(&rewrite->out, "%s ", setting->name);
    if (setting->type->is_list && value.size > 0)
        buffer_append(&rewrite->out, value);
    else
        word_list_join(&rewrite->out, &value, 1);
    buffer_append(&rewrite->out, rewrite->line_ending);
    buffer_release(&room);
}

static const struct setting *setting_of_line(struct bytes line) {
    struct word_list list;
    /* A comment has no setting, as no name starts with #. */
    const struct setting *setting =
        word_list_split(&list, line) && list.count > 0 ? setting_find(list.words[0]) : NULL;
    word_list_release(&list);
    return setting;
}

static bool is_user_line(struct bytes line) {
    struct word_list list;
    bool is_user = word_list_split(&list, line) && list.count > 0 && bytes_is_word(list.words[0], "user");
    word_list_release(&list);
    return is_user;
}

static void write_users(const struct settings *settings, struct bytes line_ending, struct buffer *out) {
    for (size_t offset = 0; offset < settings->users.size;) {
        buffer_next_sized(&settings->users, &offset);
        buffer_append(out, BYTES("user "));
        buffer_append(out, buffer_next_sized(&settings->users, &offset));
        buffer_append(out, line_ending);
    }
}

static bool have_same_users(const struct settings *running, const struct settings *saved) {
    struct buffer now = {0}, before = {0};
    write_users(running, BYTES("\n"), &now);
    write_users(saved, BYTES("\n"), &before);
    bool same = bytes_equal(buffer_bytes(&now), buffer_bytes(&before));
    buffer_release(&now);
    buffer_release(&before);
    return same;
}

/* A changed setting takes the place of the line that decided it, and loses its other lines. */
static void edit_lines(struct rewrite *rewrite, struct bytes text) {
    for (size_t number = 1; text.size > 0; number++) {
        struct text_line line = text_take_line(&text);
        if (line.ending.size > 0)
            rewrite->line_ending = line.ending;
        buffer_append(&rewrite->out, line.byte_order_mark);
        if (rewrite->replaces_users && is_user_line(line.content))
            continue;
        const struct setting *setting = setting_of_line(line.content);
        if (!has_changed(rewrite, setting)) {
            buffer_append(&rewrite->out, line.content);
            buffer_append(&rewrite->out, rewrite->line_ending);
        } else if (rewrite->saved->origins[setting_index(setting)].top_line == number) {
            write_directive(rewrite, setting);
        }
    }
}

/* At the end of the file they override every include. */
static void append_the_rest(struct rewrite *rewrite) {
    for (size_t i = 0; i < setting_count(); i++)
        if (rewrite->saved->origins[i].top_line == 0 && has_changed(rewrite, setting_at(i)))
            write_directive(rewrite, setting_at(i));
    if (rewrite->replaces_users)
        write_users(rewrite->running, rewrite->line_ending, &rewrite->out);
}

static bool rewrite_text(const struct settings *running, struct bytes text, struct buffer *why) {
    struct settings saved;
    settings_init(&saved);
    struct loader loader;
    loader_init(&loader, &saved);
    struct rewrite rewrite = {.running = running, .saved = &loader, .line_ending = BYTES("\n")};

    bool rewritten =
        loader_read_text(&loader, running->file, text) || refuse(why, FAILURE "%s", loader.error.data);
    if (rewritten) {
        rewrite.replaces_users = !have_same_users(running, &saved);
        edit_lines(&rewrite, text);
        append_the_rest(&rewrite);
        rewritten = text_file_replace(running->file, buffer_bytes(&rewrite.out)) || refuse(why, FAILURE "%m");
    }
    buffer_release(&rewrite.out);
    loader_release(&loader);
    settings_release(&saved);
    return rewritten;
}

bool settings_rewrite(const struct settings *settings, struct buffer *why) {
    if (settings->file[0] == '\0')
        return refuse(why, "The server is running without a config file");
    /* To read a pipe could block the node, and a device is not ours to replace. */
    struct stat status;
    if (stat(settings->file, &status) == 0 && !S_ISREG(status.st_mode))
        return refuse(why, FAILURE "%s is not a regular file", settings->file);

    struct buffer text = {0};
    bool rewritten = text_file_read(settings->file, &text) || errno == ENOENT
                         ? rewrite_text(settings, buffer_bytes(&text), why)
                         : refuse(why, FAILURE "%m");
    buffer_release(&text);
    return rewritten;
}
