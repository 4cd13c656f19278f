#include "node/config/loader.h"

#include <ctype.h>
#include <glob.h>

#include "node/base/memory.h"
#include "node/config/text_file.h"
#include "node/config/types.h"
#include "node/config/word_list.h"

enum { MAX_INCLUDE_DEPTH = 16 };

struct directive {
    const char *place;
    size_t line; /* 0 for a flag. */
    struct bytes name;
    const struct bytes *values;
    size_t value_count;
};

void loader_init(struct loader *loader, struct settings *settings) {
    *loader = (struct loader){
        .settings = settings,
        .origins = memory_allocate_zeroed(setting_count() * sizeof(struct origin)),
    };
}

void loader_release(struct loader *loader) {
    for (size_t i = 0; i < setting_count(); i++)
        free(loader->origins[i].place);
    free(loader->origins);
    buffer_release(&loader->error);
}

/* The start of a word that could be a name. What follows, as in requirepass=secret, is not for showing. */
static struct bytes leading_name(struct bytes word) {
    size_t size = 0;
    while (size < word.size &&
           (isalnum((unsigned char)word.data[size]) || word.data[size] == '-' || word.data[size] == '_'))
        size++;
    return (struct bytes){word.data, size};
}

static bool refuse_unknown(struct loader *loader, const struct directive *directive) {
    struct buffer *error = &loader->error;
    struct bytes name = leading_name(directive->name);
    const char *nearest = setting_suggest(name);
    buffer_printf(error, "%s: ", directive->place);
    if (name.size < directive->name.size) {
        if ((unsigned char)directive->name.data[name.size] > '~')
            return refuse(error, "the directive's name has a character that is not ASCII, such as a no-break "
                                 "space (hint: type it again)");
        if (directive->line == 0)
            return refuse(error, "not a flag (hint: write --directive value, with a space between)");
        return refuse(error,
                      "not a directive (hint: write a name, a space and a value; comments start with #)");
    }
    /* A word alone on a line may hold a password that was wrapped there, or joined to its name. */
    if (directive->line > 0 && directive->value_count == 0)
        return refuse(error,
                      "a lone word is not a directive (hint: write a name, a space and a value on one line)");
    buffer_printf(error, "unknown directive \"%.*s\" ", BYTES_SHOWN(name));
    if (nearest != NULL)
        return refuse(error, "(hint: did you mean \"%s\"?)", nearest);
    return refuse(error, "(hint: remove it; lapse-server --help lists the directives)");
}

static bool check_value_count(const struct directive *directive, bool is_list, struct buffer *why) {
    for (size_t i = 1; directive->line > 0 && i < directive->value_count; i++)
        if (directive->values[i].size > 0 && directive->values[i].data[0] == '#')
            return refuse(why, "a comment follows the value (hint: give the comment a line of its own)");
    if (directive->value_count == 0)
        return refuse(why, "needs a value (hint: write \"\" for an empty one)");
    if (directive->value_count > 1 && !is_list)
        return refuse(why, "takes one value, not %zu (hint: quote a value that has spaces)",
                      directive->value_count);
    return true;
}

static bool assign(struct settings *settings, const struct setting *setting,
                   const struct directive *directive, struct buffer *why) {
    if (setting->kind == SETTING_REFUSED)
        return refuse(why, "%s (hint: remove the directive)", setting->summary);
    if (!check_value_count(directive, setting->type->is_list, why))
        return false;
    struct buffer list = {0};
    word_list_join(&list, directive->values, directive->value_count);
    /* A list may also come as one word, as in --replicaof "host port". */
    struct bytes text = directive->value_count == 1 ? directive->values[0] : buffer_bytes(&list);
    struct buffer sum = {0};
    if (setting->type->adds_up && text.size > 0) {
        setting_value(setting, settings, &sum);
        buffer_append(&sum, BYTES(" "));
        buffer_append(&sum, text);
        text = buffer_bytes(&sum);
    }
    bool parsed = setting->type->parse(setting, settings, text, why) ||
                  refuse(why, " (hint: correct it, or remove it for the default, \"%s\")", setting->initial);
    buffer_release(&sum);
    buffer_release(&list);
    return parsed;
}

static void remember_origin(struct loader *loader, const struct setting *setting,
                            const struct directive *directive) {
    struct origin *origin = &loader->origins[setting_index(setting)];
    free(origin->place);
    origin->place = memory_copy_text(bytes_from_text(directive->place));
    origin->top_line = loader->include_depth == 0 ? directive->line : 0;
    origin->is_included |= loader->include_depth > 0;
}

static bool is_comment(struct bytes line) {
    size_t indent = 0;
    while (indent < line.size && isspace((unsigned char)line.data[indent]))
        indent++;
    return indent < line.size && line.data[indent] == '#';
}

// NOLINTBEGIN(misc-no-recursion): includes nest, up to MAX_INCLUDE_DEPTH.

/* The place is that of the include directive, if there is one. */
static bool read_file(struct loader *loader, const char *path, const char *place) {
    struct buffer text = {0};
    bool loaded = text_file_read(path, &text);
    if (loaded)
        loaded = loader_read_text(loader, path, buffer_bytes(&text));
    else
        refuse(&loader->error,
               "%s%scannot read \"%s\": %m (hint: name a readable text file of at most %zu MB)", place,
               place[0] != '\0' ? ": " : "", path, MAX_TEXT_FILE_BYTES / MEGABYTE);
    buffer_release(&text);
    return loaded;
}

/* A pattern may match nothing, but a plain path must exist. */
static bool include(struct loader *loader, const struct directive *directive) {
    if (directive->value_count != 1)
        return refuse(&loader->error, "%s: include: takes one path (hint: quote a path that has spaces)",
                      directive->place);
    if (loader->include_depth == MAX_INCLUDE_DEPTH)
        return refuse(&loader->error,
                      "%s: include: files nest more than %d deep (hint: does one include itself?)",
                      directive->place, MAX_INCLUDE_DEPTH);

    char *pattern = memory_copy_text(directive->values[0]);
    bool loaded = true;
    loader->include_depth++;
    if (strpbrk(pattern, "*?[") == NULL) {
        loaded = read_file(loader, pattern, directive->place);
    } else {
        glob_t matches = {0};
        if (glob(pattern, 0, NULL, &matches) == 0)
            for (size_t i = 0; loaded && i < matches.gl_pathc; i++)
                loaded = read_file(loader, matches.gl_pathv[i], directive->place);
        globfree(&matches);
    }
    loader->include_depth--;
    free(pattern);
    return loaded;
}

static bool add_user(struct loader *loader, const struct directive *directive) {
    if (directive->value_count == 0)
        return refuse(&loader->error, "%s: user: needs a name (hint: write user, a name and its rules)",
                      directive->place);
    settings_add_user(loader->settings, directive->place, directive->values, directive->value_count);
    return true;
}

static bool apply(struct loader *loader, const struct directive *directive) {
    if (bytes_is_word(directive->name, "include"))
        return include(loader, directive);
    if (bytes_is_word(directive->name, "user"))
        return add_user(loader, directive);
    const struct setting *setting = setting_find(directive->name);
    if (setting == NULL)
        return refuse_unknown(loader, directive);

    struct buffer why = {0};
    bool assigned = assign(loader->settings, setting, directive, &why);
    if (assigned)
        remember_origin(loader, setting, directive);
    else
        refuse(&loader->error, "%s: %s: %s", directive->place, setting->name, why.data);
    buffer_release(&why);
    return assigned;
}

static bool read_line(struct loader *loader, const char *path, size_t number, struct bytes line) {
    struct buffer place = {0};
    buffer_printf(&place, "%s:%zu", path, number);
    struct word_list list;
    bool loaded = word_list_split(&list, line);
    if (!loaded)
        refuse(&loader->error,
               "%s: unbalanced quotes (hint: put the whole value in double quotes, and write \\\" for one "
               "inside it)",
               place.data);
    else if (list.count > 0)
        loaded = apply(
            loader, &(struct directive){place.data, number, list.words[0], list.words + 1, list.count - 1});
    word_list_release(&list);
    buffer_release(&place);
    return loaded;
}

bool loader_read_text(struct loader *loader, const char *path, struct bytes text) {
    if (memchr(text.data, '\0', text.size) != NULL)
        return refuse(
            &loader->error,
            "%s: the file has NUL bytes, as UTF-16, UTF-32 and binary files do (hint: save it as UTF-8 text)",
            path);
    for (size_t number = 1; text.size > 0; number++) {
        struct bytes line = text_take_line(&text).content;
        if (!is_comment(line) && !read_line(loader, path, number, line))
            return false;
    }
    return true;
}

// NOLINTEND(misc-no-recursion)

bool loader_read_file(struct loader *loader, const char *path) {
    return read_file(loader, path, "");
}

bool loader_read_flag(struct loader *loader, const struct bytes *words, size_t count) {
    return apply(loader, &(struct directive){"command line", 0, words[0], words + 1, count - 1});
}
