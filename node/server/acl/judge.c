#include "node/server/acl/judge.h"

#include "node/base/glob.h"
#include "node/commands/key_spans.h"
#include "node/commands/sort.h"

/* One selector's look at one call. */
struct hearing {
    const struct selector *selector;
    const struct call *call;
    struct needs needs;
    size_t key_count; /* So far. */
    struct denial denial;
};

static void deny(struct hearing *hearing, enum denial_reason reason, size_t index) {
    if (hearing->denial.reason == DENIED_NOTHING)
        hearing->denial = (struct denial){reason, hearing->call->argv[index], index};
}

/* The key is NULL for every key. */
static bool allows_key(const struct selector *selector, const struct bytes *key, enum key_access access) {
    const struct pattern *patterns = BUFFER_ITEMS(&selector->keys, struct pattern);
    for (size_t i = 0; i < BUFFER_COUNT(&selector->keys, struct pattern); i++)
        if ((patterns[i].access & access) == access &&
            (strcmp(patterns[i].text, "*") == 0 ||
             (key != NULL && glob_matches(bytes_from_text(patterns[i].text), *key))))
            return true;
    return false;
}

static void check_keys(struct hearing *hearing, struct key_span span) {
    for (size_t i = span.first; i < span.end; i += span.step) {
        enum key_access access =
            hearing->key_count++ == 0 ? hearing->needs.first_key : hearing->needs.other_keys;
        if (!allows_key(hearing->selector, &hearing->call->argv[i], access))
            deny(hearing, DENIED_KEY, i);
    }
}

/* A pattern with a star can lead to any key. */
static void check_sort_options(struct hearing *hearing) {
    const struct bytes *argv = hearing->call->argv;
    size_t argc = hearing->call->argc, target = sort_target_index(argv, argc);
    if (target != 0)
        check_keys(hearing, (struct key_span){target, target + 1, 1});
    for (size_t i = 3; i < argc; i++)
        if ((bytes_is_word(argv[i - 1], "by") || bytes_is_word(argv[i - 1], "get")) &&
            memchr(argv[i].data, '*', argv[i].size) != NULL &&
            !allows_key(hearing->selector, NULL, ACCESS_READ))
            deny(hearing, DENIED_KEY, i);
}

static bool has_word(const struct call *call, size_t first, const char *word) {
    for (size_t i = first; i < call->argc; i++)
        if (bytes_is_word(call->argv[i], word))
            return true;
    return false;
}

static void check_all_keys(struct hearing *hearing) {
    enum extra_needs extra = hearing->needs.extra;
    if ((extra == EXTRA_READS_WITH_GET && has_word(hearing->call, 3, "get")) ||
        (extra == EXTRA_READS_WITH_INCR && has_word(hearing->call, 2, "incr")))
        hearing->needs.first_key |= ACCESS_READ;
    if (extra == EXTRA_WRITES_WITH_SET &&
        (has_word(hearing->call, 2, "set") || has_word(hearing->call, 2, "incrby")))
        hearing->needs.first_key |= ACCESS_WRITE;
    struct key_spans spans = key_spans_of(hearing->call->command, hearing->call->argv, hearing->call->argc);
    check_keys(hearing, spans.fixed);
    check_keys(hearing, spans.movable);
    if (extra == EXTRA_SORT_OPTIONS)
        check_sort_options(hearing);
    if (extra == EXTRA_ANY_KEY && !allows_key(hearing->selector, NULL, hearing->needs.other_keys))
        deny(hearing, DENIED_KEY, 0);
}

/* A subscription's pattern must be one of the selector's, letter for letter. */
static bool allows_channel(const struct selector *selector, struct bytes name, bool is_pattern) {
    const struct pattern *patterns = BUFFER_ITEMS(&selector->channels, struct pattern);
    for (size_t i = 0; i < BUFFER_COUNT(&selector->channels, struct pattern); i++) {
        struct bytes pattern = bytes_from_text(patterns[i].text);
        if (is_pattern ? bytes_equal(pattern, name) : glob_matches(pattern, name))
            return true;
    }
    return selector->has_all_channels;
}

static void check_channels(struct hearing *hearing) {
    enum extra_needs extra = hearing->needs.extra;
    bool is_pattern = extra == EXTRA_CHANNEL_PATTERNS;
    size_t end = extra == EXTRA_ONE_CHANNEL ? 2 : 0;
    if (extra == EXTRA_CHANNELS || is_pattern)
        end = hearing->call->argc;
    for (size_t i = 1; i < end; i++)
        if (!allows_channel(hearing->selector, hearing->call->argv[i], is_pattern))
            deny(hearing, DENIED_CHANNEL, i);
}

struct denial judge_call(const struct user *user, const struct needs needs[MAX_COMMANDS],
                         const struct call *call) {
    if (call->command->flags & COMMAND_NO_AUTH)
        return (struct denial){0};
    size_t index = command_index(call->command);
    struct denial worst = {DENIED_COMMAND, bytes_from_text(call->command->name), 0};
    for (size_t i = 0; i < user_selector_count(user); i++) {
        struct hearing hearing = {.selector = user_selector(user, i), .call = call, .needs = needs[index]};
        if (!hearing.selector->commands[index])
            continue;
        if (!hearing.selector->has_all_keys)
            check_all_keys(&hearing);
        check_channels(&hearing);
        if (hearing.denial.reason == DENIED_NOTHING)
            return hearing.denial;
        if (hearing.denial.reason > worst.reason ||
            (hearing.denial.reason == worst.reason && hearing.denial.index > worst.index))
            worst = hearing.denial;
    }
    return worst;
}

bool judge_allows_channel(const struct user *user, struct bytes name, bool is_pattern) {
    for (size_t i = 0; i < user_selector_count(user); i++)
        if (allows_channel(user_selector(user, i), name, is_pattern))
            return true;
    return false;
}

bool judge_allows_command(const struct user *user, size_t index) {
    for (size_t i = 0; i < user_selector_count(user); i++)
        if (user_selector(user, i)->commands[index])
            return true;
    return false;
}
