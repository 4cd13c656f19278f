/* LAPSE.POLICY. */
#include <inttypes.h>

#include "node/base/integer.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/store/policing.h"

static const struct policies *policies_of(const struct call *call) {
    return store_policies(call->keyspace->store, call->keyspace->db);
}

static bool read_name(struct call *call, size_t index, const char *subject, struct bytes *name) {
    *name = call->argv[index];
    bool fits = name->size > 0 && name->size <= POLICY_MAX_NAME_BYTES;
    if (!fits)
        reply_error(call->reply, "ERR a %s has from 1 to %d bytes", subject, POLICY_MAX_NAME_BYTES);
    return fits;
}

static bool read_number(struct call *call, size_t index, const char *option, int64_t most, uint64_t *result) {
    int64_t number = 0;
    bool fits = integer_parse(call->argv[index], &number) && number >= 1 && number <= most;
    if (!fits)
        reply_error(call->reply, "ERR %s takes a whole number from 1 to %" PRId64, option, most);
    *result = (uint64_t)number;
    return fits;
}

static bool read_option(struct call *call, size_t index, struct policy *policy) {
    struct bytes word = index + 1 < call->argc ? call->argv[index] : BYTES("");
    if (bytes_is_word(word, "jitter") && policy->jitter_percent == 0)
        return read_number(call, index + 1, "JITTER", POLICY_MAX_JITTER_PERCENT, &policy->jitter_percent);
    if (bytes_is_word(word, "default-ttl") && policy->default_ttl_s == 0)
        return read_number(call, index + 1, "DEFAULT-TTL", POLICY_MAX_TTL_S, &policy->default_ttl_s);
    if (bytes_is_word(word, "feed") && policy->feed.size == 0)
        return read_name(call, index + 1, "feed's name", &policy->feed);
    if (bytes_is_word(word, "maxlen") && policy->feed.size > 0 && policy->max_length == 0)
        return read_number(call, index + 1, "MAXLEN", INT64_MAX, &policy->max_length);
    reply_syntax_error(call->reply);
    return false;
}

/* A stream that is made ahead of its policy may have got a default TTL, which would end it unread. */
static bool adopt_feed(struct call *call, struct bytes name) {
    struct key feed = keyspace_find(call->keyspace, name, FIND_TO_WRITE);
    if (!check_type(call, feed.entry, VALUE_STREAM))
        return false;
    if (feed.entry != NULL && entry_has_deadline(feed.entry))
        keyspace_set_deadline(call->keyspace, &feed, DEADLINE_NONE);
    return true;
}

static void command_set(struct call *call) {
    struct policy policy = {.feed = BYTES("")};
    if (!read_name(call, 2, "pattern", &policy.pattern))
        return;
    for (size_t i = 3; i < call->argc; i += 2)
        if (!read_option(call, i, &policy))
            return;
    if (policies_count(policies_of(call)) >= MAX_POLICIES &&
        policies_find(policies_of(call), policy.pattern) == NULL) {
        reply_error(call->reply, "ERR a database has at most %d policies", MAX_POLICIES);
        return;
    }
    if (policy.feed.size > 0 && !adopt_feed(call, policy.feed))
        return;
    policing_put(call->keyspace, &policy);
    reply_ok(call->reply);
}

static void command_del(struct call *call) {
    bool is_there = policies_find(policies_of(call), call->argv[2]) != NULL;
    if (is_there)
        policing_remove(call->keyspace, call->argv[2]);
    reply_integer(call->reply, is_there);
}

static void reply_option(struct reply *reply, const char *name, uint64_t number) {
    reply_text(reply, name);
    if (number != 0)
        reply_integer(reply, (int64_t)number);
    else
        reply_null(reply);
}

static void reply_policy(struct reply *reply, const struct policy *policy) {
    reply_map(reply, 5);
    reply_text(reply, "pattern");
    reply_bulk(reply, policy->pattern);
    reply_option(reply, "jitter", policy->jitter_percent);
    reply_option(reply, "default-ttl", policy->default_ttl_s);
    reply_text(reply, "feed");
    if (policy->feed.size > 0)
        reply_bulk(reply, policy->feed);
    else
        reply_null(reply);
    reply_option(reply, "maxlen", policy->max_length);
}

static void command_list(struct call *call) {
    const struct policies *policies = policies_of(call);
    reply_array(call->reply, policies_count(policies));
    for (size_t i = 0; i < policies_count(policies); i++)
        reply_policy(call->reply, policies_at(policies, i));
}

#define GOVERNING (COMMAND_ADMIN | COMMAND_NOSCRIPT)

static const struct command commands[] = {
    {"lapse.policy", NULL, -2, 0, 0, NO_KEYS, "", "Rules for the TTLs of this database's keys, by pattern."},
    {"lapse.policy|set", command_set, -3, GOVERNING | COMMAND_WRITE, 0, NO_KEYS,
     "pattern [JITTER percent] [DEFAULT-TTL seconds] [FEED stream [MAXLEN count]]",
     "Sets a pattern's policy, in place of any that it had."},
    {"lapse.policy|del", command_del, 3, GOVERNING | COMMAND_WRITE, 0, NO_KEYS, "pattern",
     "Removes a pattern's policy."},
    {"lapse.policy|list", command_list, 2, GOVERNING, 0, NO_KEYS, "",
     "Lists the policies. The first that matches a key wins."},
};

const struct command_family policy_commands = COMMAND_FAMILY("server", commands);
