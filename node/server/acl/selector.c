#include "node/server/acl/selector.h"

#include <ctype.h>

#include "node/base/memory.h"
#include "node/commands/categories.h"

#define SYNTAX_ERROR "Syntax error"
#define UNKNOWN_NAME "Unknown command or category name in ACL"

static struct pattern *pattern_at(const struct buffer *patterns, size_t index) {
    return BUFFER_ITEMS(patterns, struct pattern) + index;
}

static size_t count_of(const struct buffer *patterns) {
    return BUFFER_COUNT(patterns, struct pattern);
}

static void clear(struct buffer *patterns) {
    for (size_t i = 0; i < count_of(patterns); i++)
        free(pattern_at(patterns, i)->text);
    buffer_release(patterns);
}

static void append(struct buffer *patterns, struct bytes text, enum key_access access) {
    *BUFFER_PUSH(patterns, struct pattern) = (struct pattern){memory_copy_text(text), access};
}

void selector_release(struct selector *selector) {
    clear(&selector->keys);
    clear(&selector->channels);
    clear(&selector->command_rules);
}

static struct buffer copy_of(const struct buffer *patterns) {
    struct buffer copy = {0};
    for (size_t i = 0; i < count_of(patterns); i++)
        append(&copy, bytes_from_text(pattern_at(patterns, i)->text), pattern_at(patterns, i)->access);
    return copy;
}

struct selector selector_copy(const struct selector *selector) {
    struct selector copy = *selector;
    copy.keys = copy_of(&selector->keys);
    copy.channels = copy_of(&selector->channels);
    copy.command_rules = copy_of(&selector->command_rules);
    return copy;
}

static struct bytes after(struct bytes text, size_t count) {
    return (struct bytes){text.data + count, text.size - count};
}

/* A pattern is one word of a line in the ACL file. */
static const char *add_pattern(struct buffer *patterns, struct bytes text, enum key_access access) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\0' || isspace((unsigned char)text.data[i]))
            return SYNTAX_ERROR;
    for (size_t i = 0; i < count_of(patterns); i++) {
        if (bytes_equal(text, bytes_from_text(pattern_at(patterns, i)->text))) {
            pattern_at(patterns, i)->access |= access;
            return NULL;
        }
    }
    append(patterns, text, access);
    return NULL;
}

static const char *add_keys(struct selector *selector, struct bytes rule) {
    if (selector->has_all_keys)
        return "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have "
               "any effect. Try 'resetkeys' to start with an empty list of patterns";
    enum key_access access = rule.data[0] == '~' ? ACCESS_BOTH : 0;
    size_t at = access != 0 ? 0 : 1;
    for (; at < rule.size && rule.data[at] != '~'; at++) {
        int letter = toupper((unsigned char)rule.data[at]);
        if (letter != 'R' && letter != 'W')
            return SYNTAX_ERROR;
        access |= letter == 'R' ? ACCESS_READ : ACCESS_WRITE;
    }
    return access == 0 || at == rule.size ? SYNTAX_ERROR
                                          : add_pattern(&selector->keys, after(rule, at + 1), access);
}

static const char *add_channels(struct selector *selector, struct bytes rule) {
    if (selector->has_all_channels)
        return "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not "
               "have any effect. Try 'resetchannels' to start with an empty list of channels";
    return add_pattern(&selector->channels, after(rule, 1), 0);
}

/* Drops the earlier rules that this one overrides by name, so that the list stays short. */
static void remember_rule(struct selector *selector, struct bytes rule) {
    struct buffer *rules = &selector->command_rules;
    struct bytes name = after(rule, 1);
    size_t kept = 0;
    for (size_t i = 0; i < count_of(rules); i++) {
        char *earlier = pattern_at(rules, i)->text;
        if (strncasecmp(earlier + 1, name.data, name.size) == 0 &&
            (earlier[rule.size] == '\0' || earlier[rule.size] == '|'))
            free(earlier);
        else
            pattern_at(rules, kept++)->text = earlier;
    }
    rules->size = kept * sizeof(struct pattern);
    append(rules, rule, 0);
    for (char *letter = pattern_at(rules, kept)->text; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
}

static bool set_category(struct selector *selector, const struct command_table *table, struct bytes name,
                         bool is_allowed) {
    static const struct command psync = {.name = "psync", .flags = COMMAND_ADMIN};
    const struct category *category = category_find(name);
    if (category == NULL)
        return false;
    for (size_t i = 0; i < command_table_count(table); i++)
        if (category_has(category, command_table_at(table, i)))
            selector->commands[i] = is_allowed;
    if (category_has(category, &psync))
        selector->commands[PSYNC_INDEX] = is_allowed;
    return true;
}

/* Rules written for Redis often name these. */
static bool is_only_in_redis(struct bytes name) {
    static const char *const names[] = {"sync",    "replconf",   "debug",         "module",
                                        "cluster", "asking",     "migrate",       "lolwut",
                                        "pfdebug", "pfselftest", "restore-asking"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_is_word(name, names[i]))
            return true;
    return false;
}

static bool set_command(struct selector *selector, const struct command_table *table, struct bytes name,
                        bool is_allowed) {
    if (bytes_is_word(name, "psync")) {
        selector->commands[PSYNC_INDEX] = is_allowed;
        return true;
    }
    const struct command *command = command_table_find(table, name);
    if (command == NULL)
        return is_only_in_redis(name);
    for (size_t i = 0; i <= command_subcommand_count(command); i++)
        selector->commands[command_index(command) + i] = is_allowed;
    return true;
}

static const char *apply_command_rule(struct selector *selector, const struct command_table *table,
                                      struct bytes rule) {
    bool is_allowed = rule.data[0] == '+';
    struct bytes name = after(rule, 1);
    if (bytes_is_word(name, "@all")) {
        memset(selector->commands, is_allowed, sizeof selector->commands);
        selector->starts_from_all_commands = is_allowed;
        clear(&selector->command_rules);
        return NULL;
    }
    bool is_known = bytes_start_with(name, BYTES("@"))
                        ? set_category(selector, table, after(name, 1), is_allowed)
                        : set_command(selector, table, name, is_allowed);
    if (is_known)
        remember_rule(selector, rule);
    return is_known ? NULL : UNKNOWN_NAME;
}

const char *selector_apply(struct selector *selector, const struct command_table *table, struct bytes rule) {
    bool is_all_keys = bytes_is_word(rule, "allkeys") || bytes_is_word(rule, "~*");
    bool is_all_channels = bytes_is_word(rule, "allchannels") || bytes_is_word(rule, "&*");
    if (is_all_keys || bytes_is_word(rule, "resetkeys")) {
        selector->has_all_keys = is_all_keys;
        clear(&selector->keys);
        return NULL;
    }
    if (is_all_channels || bytes_is_word(rule, "resetchannels")) {
        selector->has_all_channels = is_all_channels;
        clear(&selector->channels);
        return NULL;
    }
    if (bytes_is_word(rule, "allcommands"))
        return apply_command_rule(selector, table, BYTES("+@all"));
    if (bytes_is_word(rule, "nocommands"))
        return apply_command_rule(selector, table, BYTES("-@all"));
    switch (rule.size > 0 ? rule.data[0] : '\0') {
    case '~':
    case '%':
        return add_keys(selector, rule);
    case '&':
        return add_channels(selector, rule);
    case '+':
    case '-':
        return apply_command_rule(selector, table, rule);
    default:
        return SYNTAX_ERROR;
    }
}

bool selector_is_unrestricted(const struct selector *selector) {
    return selector->has_all_keys && selector->has_all_channels &&
           memchr(selector->commands, false, sizeof selector->commands) == NULL;
}

void selector_describe_keys(const struct selector *selector, struct buffer *out) {
    static const char *const prefixes[] = {[ACCESS_READ] = "%R", [ACCESS_WRITE] = "%W", [ACCESS_BOTH] = ""};
    if (selector->has_all_keys)
        buffer_printf(out, "~*");
    for (size_t i = 0; i < count_of(&selector->keys); i++) {
        const struct pattern *pattern = pattern_at(&selector->keys, i);
        buffer_printf(out, "%s%s~%s", i > 0 ? " " : "", prefixes[pattern->access], pattern->text);
    }
}

void selector_describe_channels(const struct selector *selector, struct buffer *out) {
    if (selector->has_all_channels)
        buffer_printf(out, "&*");
    for (size_t i = 0; i < count_of(&selector->channels); i++)
        buffer_printf(out, "%s&%s", i > 0 ? " " : "", pattern_at(&selector->channels, i)->text);
}

void selector_describe_commands(const struct selector *selector, struct buffer *out) {
    buffer_printf(out, "%c@all", selector->starts_from_all_commands ? '+' : '-');
    for (size_t i = 0; i < count_of(&selector->command_rules); i++)
        buffer_printf(out, " %s", pattern_at(&selector->command_rules, i)->text);
}

void selector_describe(const struct selector *selector, struct buffer *out) {
    selector_describe_keys(selector, out);
    if (selector->has_all_keys || selector->keys.size > 0)
        buffer_printf(out, " ");
    if (!selector->has_all_channels)
        buffer_printf(out, "resetchannels%s", selector->channels.size > 0 ? " " : "");
    selector_describe_channels(selector, out);
    buffer_printf(out, " ");
    selector_describe_commands(selector, out);
}
