/* The types that many settings share. */
#include <inttypes.h>

#include "node/base/integer.h"
#include "node/base/memory.h"
#include "node/config/text_file.h"
#include "node/config/types.h"
#include "node/config/word_list.h"

bool refuse(struct buffer *why, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(why, format, arguments);
    va_end(arguments);
    return false;
}

static bool parse_boolean(const struct setting *setting, struct settings *settings, struct bytes text,
                          struct buffer *why) {
    bool yes = bytes_is_word(text, "yes");
    if (!yes && !bytes_is_word(text, "no"))
        return refuse(why, "argument must be 'yes' or 'no'");
    *(bool *)setting_field(setting, settings) = yes;
    return true;
}

static void format_boolean(const struct setting *setting, const struct settings *settings,
                           struct buffer *out) {
    buffer_append(out, *(bool *)setting_field(setting, settings) ? BYTES("yes") : BYTES("no"));
}

static bool parse_choice(const struct setting *setting, struct settings *settings, struct bytes text,
                         struct buffer *why) {
    for (int i = 0; setting->choices[i] != NULL; i++) {
        if (bytes_is_word(text, setting->choices[i])) {
            *(int *)setting_field(setting, settings) = i;
            return true;
        }
    }
    buffer_printf(why, "argument(s) must be one of the following: %s", setting->choices[0]);
    for (int i = 1; setting->choices[i] != NULL; i++)
        buffer_printf(why, ", %s", setting->choices[i]);
    return false;
}

static void format_choice(const struct setting *setting, const struct settings *settings,
                          struct buffer *out) {
    buffer_printf(out, "%s", setting->choices[*(int *)setting_field(setting, settings)]);
}

static bool store_number(const struct setting *setting, struct settings *settings, int64_t number,
                         struct buffer *why) {
    bool has_range = setting->min != 0 || setting->max != 0;
    if (has_range && (number < setting->min || number > setting->max))
        return refuse(why, "argument must be between %" PRId64 " and %" PRId64 " inclusive", setting->min,
                      setting->max);
    *(int64_t *)setting_field(setting, settings) = number;
    return true;
}

static bool parse_integer(const struct setting *setting, struct settings *settings, struct bytes text,
                          struct buffer *why) {
    int64_t number;
    if (!integer_parse(text, &number))
        return refuse(why, "argument couldn't be parsed into an integer");
    return store_number(setting, settings, number, why);
}

void format_integer(const struct setting *setting, const struct settings *settings, struct buffer *out) {
    buffer_printf(out, "%" PRId64, *(int64_t *)setting_field(setting, settings));
}

bool parse_byte_count(struct bytes text, int64_t *bytes) {
    static const struct {
        const char *name;
        int64_t bytes;
    } units[] = {{"", 1},        {"b", 1},         {"k", 1000},       {"kb", KILOBYTE},
                 {"m", 1000000}, {"mb", MEGABYTE}, {"g", 1000000000}, {"gb", GIGABYTE}};

    int64_t count = 0;
    size_t digits = 0;
    for (; digits < text.size && text.data[digits] >= '0' && text.data[digits] <= '9'; digits++)
        if (__builtin_mul_overflow(count, 10, &count) ||
            __builtin_add_overflow(count, text.data[digits] - '0', &count))
            return false;
    struct bytes unit = {text.data + digits, text.size - digits};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (bytes_is_word(unit, units[i].name))
            return digits > 0 && !__builtin_mul_overflow(count, units[i].bytes, bytes);
    return false;
}

static bool parse_memory(const struct setting *setting, struct settings *settings, struct bytes text,
                         struct buffer *why) {
    int64_t bytes;
    if (!parse_byte_count(text, &bytes))
        return refuse(why, "argument must be a memory value");
    return store_number(setting, settings, bytes, why);
}

/* Takes over the text. */
static bool store_text(const struct setting *setting, struct settings *settings, char *text) {
    char **field = setting_field(setting, settings);
    free(*field);
    *field = text;
    return true;
}

/* A text that was cut at a NUL would be a shorter password, or another path, than was asked for. */
static bool check_text(struct bytes text, struct buffer *why) {
    return memchr(text.data, '\0', text.size) == NULL || refuse(why, "argument must not contain a NUL byte");
}

static bool parse_text(const struct setting *setting, struct settings *settings, struct bytes text,
                       struct buffer *why) {
    return check_text(text, why) && store_text(setting, settings, memory_copy_text(text));
}

void format_text(const struct setting *setting, const struct settings *settings, struct buffer *out) {
    buffer_append(out, bytes_from_text(*(char **)setting_field(setting, settings)));
}

static bool parse_list(const struct setting *setting, struct settings *settings, struct bytes text,
                       struct buffer *why) {
    struct word_list list;
    bool parsed = word_list_split(&list, text) || refuse(why, "argument has unbalanced quotes");
    if (parsed) {
        struct buffer tidy = {0};
        word_list_join(&tidy, list.words, list.count);
        store_text(setting, settings, memory_copy_text(buffer_bytes(&tidy)));
        buffer_release(&tidy);
    }
    word_list_release(&list);
    return parsed;
}

static bool parse_path(const struct setting *setting, struct settings *settings, struct bytes text,
                       struct buffer *why) {
    if (text.size == 0)
        return parse_text(setting, settings, text, why);
    return check_text(text, why) && store_text(setting, settings, absolute_path(text));
}

static bool parse_directory(const struct setting *setting, struct settings *settings, struct bytes text,
                            struct buffer *why) {
    if (!check_text(text, why))
        return false;
    /* The last slash makes realpath fail on anything but a directory. */
    struct buffer given = {0};
    buffer_printf(&given, "%.*s%s", (int)text.size, text.data, text.size > 0 ? "/" : "");
    char *path = realpath(given.data, NULL);
    if (path == NULL)
        refuse(why, "\"%.*s\" must be an existing directory: %m", BYTES_SHOWN(text));
    buffer_release(&given);
    return path != NULL && store_text(setting, settings, path);
}

const struct setting_type boolean_type = {.parse = parse_boolean, .format = format_boolean};
const struct setting_type choice_type = {.parse = parse_choice, .format = format_choice};
const struct setting_type integer_type = {.parse = parse_integer, .format = format_integer};
const struct setting_type memory_type = {.parse = parse_memory, .format = format_integer};
const struct setting_type text_type = {.parse = parse_text, .format = format_text, .owns_text = true};
const struct setting_type list_type = {
    .parse = parse_list, .format = format_text, .is_list = true, .owns_text = true};
const struct setting_type path_type = {.parse = parse_path, .format = format_text, .owns_text = true};
const struct setting_type directory_type = {
    .parse = parse_directory, .format = format_text, .owns_text = true};
