#include "node/scripting/shebang.h"

const char *const script_flag_names[] = {
    "no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys", NULL};

enum script_flags script_flag_named(struct bytes name) {
    for (unsigned bit = 0; script_flag_names[bit] != NULL; bit++)
        if (bytes_is_word(name, script_flag_names[bit]))
            return 1U << bit;
    return 0;
}

static bool take_prefix(struct bytes *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (text->size < size || !bytes_is_word((struct bytes){text->data, size}, prefix))
        return false;
    *text = (struct bytes){text->data + size, text->size - size};
    return true;
}

/* Empty at the end. */
static struct bytes take_word(struct bytes *text, const char *separators) {
    struct bytes word = {text->data, 0};
    for (; text->size > 0; text->data++, text->size--) {
        if (strchr(separators, text->data[0]) == NULL)
            word.size++;
        else if (word.size == 0)
            word.data++;
        else
            break;
    }
    return word;
}

static struct bytes take_option(struct bytes *line) {
    return take_word(line, " \t\r");
}

/* Without its "#!". Returns false if there is none. */
static bool find_line(struct bytes source, struct bytes *line) {
    if (!take_prefix(&source, "#!"))
        return false;
    const char *end = memchr(source.data, '\n', source.size);
    *line = (struct bytes){source.data, end != NULL ? (size_t)(end - source.data) : source.size};
    return true;
}

struct bytes shebang_skip(struct bytes source) {
    struct bytes line;
    size_t size = find_line(source, &line) ? strlen("#!") + line.size : 0;
    return (struct bytes){source.data + size, source.size - size};
}

static bool add_flags(struct bytes list, enum script_flags *flags, struct reply *reply) {
    for (struct bytes name; (name = take_word(&list, ",")).size > 0;) {
        if (script_flag_named(name) == 0) {
            reply_error(reply, "ERR Unexpected flag in script shebang: %.*s", BYTES_SHOWN(name));
            return false;
        }
        *flags |= script_flag_named(name);
    }
    return true;
}

bool shebang_of_script(struct bytes source, enum script_flags *flags, struct reply *reply) {
    struct bytes line;
    *flags = find_line(source, &line) ? 0 : SCRIPT_UNDECLARED;
    if (*flags == SCRIPT_UNDECLARED)
        return true;
    if (shebang_skip(source).size == 0) {
        reply_error(reply, "ERR Invalid script shebang");
        return false;
    }
    struct bytes engine = take_option(&line);
    if (!bytes_equal(engine, BYTES("lua"))) {
        reply_error(reply, "ERR Unexpected engine in script shebang: #!%.*s", BYTES_SHOWN(engine));
        return false;
    }
    for (struct bytes option; (option = take_option(&line)).size > 0;) {
        if (!take_prefix(&option, "flags=")) {
            reply_error(reply, "ERR Unknown lua shebang option: %.*s", BYTES_SHOWN(option));
            return false;
        }
        if (!add_flags(option, flags, reply))
            return false;
    }
    return true;
}

static bool find_name(struct bytes options, struct bytes *name, struct reply *reply) {
    bool has_name = false;
    for (struct bytes option; (option = take_option(&options)).size > 0; has_name = true) {
        if (!take_prefix(&option, "name=")) {
            reply_error(reply, "ERR Invalid metadata value given: %.*s", BYTES_SHOWN(option));
            return false;
        }
        if (has_name) {
            reply_error(reply, "ERR Invalid metadata value, name argument was given multiple times");
            return false;
        }
        bool is_quoted = option.size >= 2 && option.data[0] == '"' && option.data[option.size - 1] == '"';
        *name = is_quoted ? (struct bytes){option.data + 1, option.size - 2} : option;
    }
    if (!has_name)
        reply_error(reply, "ERR Library name was not given");
    return has_name;
}

bool shebang_of_library(struct bytes source, struct bytes *name, struct reply *reply) {
    struct bytes line;
    if (!find_line(source, &line)) {
        reply_error(reply, "ERR Missing library metadata");
        return false;
    }
    if (shebang_skip(source).size == 0) {
        reply_error(reply, "ERR Invalid library metadata");
        return false;
    }
    struct bytes engine = line.data[0] == ' ' ? BYTES("") : take_option(&line);
    if (!find_name(line, name, reply))
        return false;
    if (!bytes_is_word(engine, "lua"))
        reply_error(reply, "ERR Engine '%.*s' not found", BYTES_SHOWN(engine));
    return bytes_is_word(engine, "lua");
}
