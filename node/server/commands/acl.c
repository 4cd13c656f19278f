/* ACL: managing users. */
#include "node/server/acl/acl.h"

#include <openssl/rand.h>

#include "node/commands/arguments.h"
#include "node/commands/categories.h"
#include "node/config/text_file.h"
#include "node/server/client.h"
#include "node/server/commands/common.h"
#include "node/server/commands/families.h"
#include "node/server/server.h"

enum { DEFAULT_LISTED = 10, DEFAULT_PASSWORD_BITS = 256, MAX_PASSWORD_BITS = 4096 };

static struct acl *acl_of(const struct call *call) {
    return call->client->server->acl;
}

/* Releases the text. */
static void reply_built(struct reply *reply, struct buffer *text) {
    reply_bulk(reply, buffer_bytes(text));
    buffer_release(text);
}

/* Releases the reason. */
static void reply_outcome(struct reply *reply, bool is_done, struct buffer *why) {
    if (is_done)
        reply_ok(reply);
    else
        reply_error(reply, "ERR %s", why->data);
    buffer_release(why);
}

static void command_setuser(struct call *call) {
    struct buffer why = {0};
    reply_outcome(call->reply, acl_set_user(call->client, call->argv + 2, call->argc - 2, &why), &why);
}

static void command_deluser(struct call *call) {
    for (size_t i = 2; i < call->argc; i++) {
        if (bytes_equal(call->argv[i], BYTES(DEFAULT_USER))) {
            reply_error(call->reply, "ERR The 'default' user cannot be removed");
            return;
        }
    }
    int64_t count = 0;
    for (size_t i = 2; i < call->argc; i++)
        count += acl_delete_user(call->client, call->argv[i]);
    reply_integer(call->reply, count);
}

/* Three pairs of a map. */
static void reply_selector(struct reply *reply, const struct selector *selector) {
    struct buffer text = {0};
    reply_text(reply, "commands");
    selector_describe_commands(selector, &text);
    reply_built(reply, &text);
    reply_text(reply, "keys");
    selector_describe_keys(selector, &text);
    reply_built(reply, &text);
    reply_text(reply, "channels");
    selector_describe_channels(selector, &text);
    reply_built(reply, &text);
}

static void command_getuser(struct call *call) {
    struct reply *reply = call->reply;
    const struct user *user = users_find(&acl_of(call)->users, call->argv[2]);
    if (user == NULL) {
        reply_null(reply);
        return;
    }
    reply_map(reply, 6);
    reply_text(reply, "flags");
    reply_set(reply, 1U + user->takes_any_password);
    reply_text(reply, user->is_on ? "on" : "off");
    if (user->takes_any_password)
        reply_text(reply, "nopass");
    reply_text(reply, "passwords");
    reply_array(reply, BUFFER_COUNT(&user->passwords, struct password_digest));
    for (size_t i = 0; i < BUFFER_COUNT(&user->passwords, struct password_digest); i++) {
        struct buffer text = {0};
        password_digest_describe(&BUFFER_ITEMS(&user->passwords, struct password_digest)[i], &text);
        reply_built(reply, &text);
    }
    reply_selector(reply, user_selector(user, 0));
    reply_text(reply, "selectors");
    reply_array(reply, user_selector_count(user) - 1);
    for (size_t i = 1; i < user_selector_count(user); i++) {
        reply_map(reply, 3);
        reply_selector(reply, user_selector(user, i));
    }
}

static void command_list(struct call *call) {
    const struct users *users = &acl_of(call)->users;
    reply_array(call->reply, users_count(users));
    for (size_t i = 0; i < users_count(users); i++) {
        struct buffer text = {0};
        user_describe(users_at(users, i), &text);
        reply_built(call->reply, &text);
    }
}

static void command_users(struct call *call) {
    const struct users *users = &acl_of(call)->users;
    reply_array(call->reply, users_count(users));
    for (size_t i = 0; i < users_count(users); i++)
        reply_text(call->reply, users_at(users, i)->name);
}

static void command_whoami(struct call *call) {
    reply_text(call->reply, call->client->user->name);
}

static void reply_members(struct call *call, const struct category *category) {
    const struct command_table *table = call->client->server->commands;
    size_t mark = reply_mark(call->reply), count = 0;
    for (size_t i = 0; i < command_table_count(table); i++) {
        if (category_has(category, command_table_at(table, i))) {
            reply_text(call->reply, command_table_at(table, i)->name);
            count++;
        }
    }
    reply_array_at(call->reply, mark, count);
}

static void command_cat(struct call *call) {
    if (call->argc == 2)
        reply_category_names(call->reply);
    else if (call->argc > 3)
        reply_subcommand_misuse(call, "ACL");
    else if (category_find(call->argv[2]) == NULL)
        reply_error(call->reply, "ERR Unknown category '%.*s'", BYTES_SHOWN(call->argv[2]));
    else
        reply_members(call, category_find(call->argv[2]));
}

static void command_genpass(struct call *call) {
    int64_t bits = DEFAULT_PASSWORD_BITS;
    unsigned char digits[MAX_PASSWORD_BITS / 4];
    if (call->argc == 3 && !argument_integer(call, 2, &bits))
        return;
    if (call->argc > 3) {
        reply_subcommand_misuse(call, "ACL");
    } else if (bits <= 0 || bits > MAX_PASSWORD_BITS) {
        reply_error(call->reply,
                    "ERR ACL GENPASS argument must be the number of bits for the output password, a "
                    "positive number up to %d",
                    MAX_PASSWORD_BITS);
    } else if (RAND_bytes(digits, sizeof digits) != 1) {
        reply_error(call->reply, "ERR the system gave no random bytes");
    } else {
        struct buffer text = {0};
        for (int64_t i = 0; i < (bits + 3) / 4; i++)
            buffer_printf(&text, "%x", digits[i] % 16U);
        reply_built(call->reply, &text);
    }
}

static void command_dryrun(struct call *call) {
    const struct user *user = users_find(&acl_of(call)->users, call->argv[2]);
    struct call trial = {.argv = call->argv + 3, .argc = call->argc - 3};
    trial.command = command_table_resolve(call->client->server->commands, trial.argv, trial.argc);
    if (user == NULL) {
        reply_error(call->reply, "ERR User '%.*s' not found", BYTES_SHOWN(call->argv[2]));
    } else if (trial.command == NULL) {
        reply_error(call->reply, "ERR Command '%.*s' not found", BYTES_SHOWN(trial.argv[0]));
    } else if (!command_takes(trial.command, trial.argc)) {
        reply_arity_error(call->reply, trial.command);
    } else {
        struct denial denial = judge_call(user, acl_of(call)->needs, &trial);
        if (denial.reason == DENIED_NOTHING) {
            reply_ok(call->reply);
            return;
        }
        struct buffer text = {0};
        acl_explain(user, denial, true, &text);
        reply_built(call->reply, &text);
    }
}

static void command_log(struct call *call) {
    int64_t count = DEFAULT_LISTED;
    if (call->argc > 3) {
        reply_subcommand_misuse(call, "ACL");
    } else if (call->argc == 3 && bytes_is_word(call->argv[2], "reset")) {
        denials_trim(&acl_of(call)->denials, 0);
        reply_ok(call->reply);
    } else if (call->argc == 2 || argument_integer(call, 2, &count)) {
        denials_reply(&acl_of(call)->denials, count > 0 ? (size_t)count : 0, call->reply);
    }
}

static bool check_has_file(struct call *call) {
    if (call->client->server->settings.aclfile[0] != '\0')
        return true;
    reply_error(call->reply, "ERR This Redis instance is not configured to use an ACL file. Set aclfile, or "
                             "save the users with CONFIG REWRITE.");
    return false;
}

static void command_load(struct call *call) {
    struct buffer why = {0};
    if (check_has_file(call))
        reply_outcome(call->reply, acl_load(call->client->server, call->client, &why), &why);
}

static void command_save(struct call *call) {
    const char *path = call->client->server->settings.aclfile;
    if (!check_has_file(call))
        return;
    struct buffer text = {0};
    users_describe(&acl_of(call)->users, &text);
    if (text_file_replace(path, buffer_bytes(&text)))
        reply_ok(call->reply);
    else
        reply_error(call->reply, "ERR There was an error trying to save the ACLs to %s: %m", path);
    buffer_release(&text);
}

#define MANAGING (CLIENT_STATE_FLAGS | COMMAND_ADMIN | COMMAND_EXCLUSIVE)

static const struct command commands[] = {
    {"acl", NULL, -2, .summary = "Manages this node's users."},
    {"acl|setuser", command_setuser, -3, MANAGING, .syntax = "username [rule ...]",
     .summary = "Makes or changes a user, by all the rules or by none."},
    {"acl|getuser", command_getuser, 3, MANAGING, .syntax = "username",
     .summary = "Gives a user's password digests and permissions."},
    {"acl|deluser", command_deluser, -3, MANAGING, .syntax = "username [username ...]",
     .summary = "Deletes users, and closes their connections."},
    {"acl|list", command_list, 2, MANAGING, .summary = "Gives each user as a line of an ACL file."},
    {"acl|users", command_users, 2, MANAGING, .summary = "Names the users."},
    {"acl|whoami", command_whoami, 2, CLIENT_STATE_FLAGS, .summary = "Names this connection's user."},
    {"acl|cat", command_cat, -2, CLIENT_STATE_FLAGS, .syntax = "[category]",
     .summary = "Names the categories, or the commands in one."},
    {"acl|genpass", command_genpass, -2, CLIENT_STATE_FLAGS, .syntax = "[bits]",
     .summary = "Draws a password of 256 bits, or of so many."},
    {"acl|dryrun", command_dryrun, -4, MANAGING, .syntax = "username command [argument ...]",
     .summary = "Says whether a user could run a command, without running it."},
    {"acl|log", command_log, -2, MANAGING, .syntax = "[count|RESET]",
     .summary = "Lists or forgets the latest denials and failed logins."},
    {"acl|load", command_load, 2, MANAGING,
     .summary = "Replaces all users with those of aclfile, unless it has a fault."},
    {"acl|save", command_save, 2, MANAGING, .summary = "Writes all users to aclfile."},
};

const struct command_family acl_commands = COMMAND_FAMILY("server", commands);
