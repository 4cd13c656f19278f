#include "node/server/acl/acl.h"

#include "node/base/memory.h"
#include "node/config/types.h"
#include "node/config/word_list.h"
#include "node/server/blocking.h"
#include "node/server/connections/client_limits.h"
#include "node/server/pubsub.h"
#include "node/server/roster.h"
#include "node/server/server.h"
#include "node/server/waiting.h"

static struct rule_context context_of(const struct server *server) {
    return (struct rule_context){server->commands,
                                 server->settings.acl_pubsub_default == PUBSUB_ALL_CHANNELS};
}

void acl_create(struct server *server) {
    struct rule_context context = context_of(server);
    struct acl *acl = server->acl = memory_allocate_zeroed(sizeof *acl);
    acl->nobody = user_create(BYTES(""), &(struct rule_context){0});
    acl->default_user = user_create(BYTES(DEFAULT_USER), &context);
    users_put(&acl->users, acl->default_user);
    denials_init(&acl->denials);
    needs_fill(acl->needs, server->commands);
}

void acl_destroy(struct acl *acl) {
    users_release(&acl->users);
    user_destroy(acl->nobody);
    denials_trim(&acl->denials, 0);
    free(acl);
}

void acl_explain(const struct user *user, struct denial denial, bool names_object, struct buffer *out) {
    const char *noun = denial.reason == DENIED_KEY ? "key" : "channel";
    if (denial.reason == DENIED_COMMAND)
        buffer_printf(out, "User %s has no permissions to run the '%.*s' command", user->name,
                      BYTES_SHOWN(denial.object));
    else if (names_object)
        buffer_printf(out, "User %s has no permissions to access the '%.*s' %s", user->name,
                      BYTES_SHOWN(denial.object), noun);
    else
        buffer_printf(out, "No permissions to access a %s", noun);
}

static void reply_denial(struct reply *reply, const char *prefix, const struct user *user,
                         struct denial denial) {
    struct buffer text = {0};
    acl_explain(user, denial, false, &text);
    reply_error(reply, "%s %s", prefix, text.data);
    buffer_release(&text);
}

bool acl_refuses(const struct call *call) {
    struct acl *acl = call->client->server->acl;
    const struct user *user = call->client->user;
    struct denial denial = judge_call(user, acl->needs, call);
    if (denial.reason == DENIED_NOTHING)
        return false;
    denials_add(&acl->denials, call, denial, bytes_from_text(user->name));
    reply_denial(call->reply, call_is_from_script(call) ? "ERR ACL failure in script:" : "NOPERM", user,
                 denial);
    return true;
}

bool acl_log_in(struct call *call, struct bytes name, struct bytes password) {
    struct acl *acl = call->client->server->acl;
    const struct user *user = users_find(&acl->users, name);
    struct password_digest digest = password_digest_of(password);
    if (user == NULL || !user_accepts(user, &digest)) {
        /* A name that no user has may be a password in the wrong place. */
        denials_add(&acl->denials, call, (struct denial){DENIED_LOGIN, call->argv[0], 0},
                    user != NULL ? name : BYTES("(redacted)"));
        reply_error(call->reply, "WRONGPASS invalid username-password pair or user is disabled.");
        return false;
    }
    call->client->user = user;
    call->client->authenticated = true;
    return true;
}

void acl_log_out(struct client *client) {
    client->user = client->server->acl->default_user;
    client->authenticated = user_accepts(client->user, NULL);
}

bool acl_admits(const struct acl *acl, struct bytes name, const struct password_digest *digest,
                size_t index) {
    const struct user *user = name.size > 0 ? users_find(&acl->users, name) : acl->default_user;
    return user != NULL && user_accepts(user, digest) && judge_allows_command(user, index);
}

bool acl_admits_peer(const struct acl *acl, const char *name, const unsigned char *digest) {
    struct password_digest given;
    if (digest != NULL)
        memcpy(given.bytes, digest, sizeof given.bytes);
    return acl_admits(acl, bytes_from_text(name), digest != NULL ? &given : NULL, PSYNC_INDEX);
}

static void review_subscribers(struct server *server, const struct client *caller) {
    for (enum subscription_kind kind = 0; kind < SUBSCRIPTION_KIND_COUNT; kind++) {
        const struct topic *topic = roster_first(pubsub_roster(server->pubsub, kind));
        for (; topic != NULL; topic = roster_next(topic)) {
            const struct enrolment *enrolment;
            TAILQ_FOREACH (enrolment, &topic->enrolments, in_topic)
                if (!judge_allows_channel(enrolment->client->user, topic->name, kind == SUBSCRIBED_PATTERN))
                    client_dismiss(enrolment->client, caller);
        }
    }
}

static void review_wait(struct client *client) {
    struct call call = blocking_saved_call(client);
    struct denial denial = judge_call(client->user, client->server->acl->needs, &call);
    if (denial.reason == DENIED_NOTHING)
        return;
    struct reply reply = answer_for(client);
    reply_denial(&reply, "NOPERM", client->user, denial);
    blocking_dismiss(client, &reply);
}

/* Moves each client to the user that now has its user's name, and ends what that one may not do. The users
 * that were replaced may be destroyed afterwards. */
static void review_clients(struct server *server, const struct client *caller) {
    struct acl *acl = server->acl;
    acl->default_user = users_find(&acl->users, BYTES(DEFAULT_USER));
    client_limits_update_login(server->limits, &server->settings, !user_accepts(acl->default_user, NULL));
    size_t monitor = command_index(command_table_find(server->commands, BYTES("monitor")));
    struct client *client;
    TAILQ_FOREACH (client, &server->clients, in_server) {
        const struct user *user = users_find(&acl->users, bytes_from_text(client->user->name));
        client->user = user != NULL ? user : acl->nobody;
        if (client->blocked != NULL)
            review_wait(client);
        if (user == NULL || (client->is_monitor && !judge_allows_command(user, monitor)))
            client_dismiss(client, caller);
    }
    review_subscribers(server, caller);
}

static void retire(struct client *caller, struct user *old) {
    caller->server->acl->is_edited = true;
    if (old == NULL)
        return;
    review_clients(caller->server, caller);
    user_destroy(old);
}

bool acl_set_user(struct client *caller, const struct bytes *words, size_t count, struct buffer *why) {
    struct users *users = &caller->server->acl->users;
    struct rule_context context = context_of(caller->server);
    struct user *user = users_draft(users, &context, words, count, why);
    if (user != NULL)
        retire(caller, users_put(users, user));
    return user != NULL;
}

bool acl_delete_user(struct client *caller, struct bytes name) {
    struct user *old = users_take(&caller->server->acl->users, name);
    bool was_there = old != NULL;
    if (was_there)
        retire(caller, old);
    return was_there;
}

void acl_follow_requirepass(struct client *caller) {
    struct server *server = caller->server;
    struct user *user = user_copy(server->acl->default_user);
    user_set_password(user, bytes_from_text(server->settings.requirepass));
    /* Without user directives, the requirepass directive says it all. */
    bool is_edited = server->acl->is_edited || server->settings.users.size > 0;
    retire(caller, users_put(&server->acl->users, user));
    server->acl->is_edited = is_edited;
}

/* As with any directive, the last for a name wins. */
static bool read_directives(struct users *users, const struct server *server, struct buffer *why) {
    const struct buffer *directives = &server->settings.users;
    struct rule_context context = context_of(server);
    struct buffer cause = {0};
    for (size_t offset = 0; cause.size == 0 && offset < directives->size;) {
        struct bytes place = buffer_next_sized(directives, &offset);
        struct word_list list;
        word_list_split(&list, buffer_next_sized(directives, &offset));
        struct user *user = users_draft(&(struct users){0}, &context, list.words, list.count, &cause);
        struct user *replaced = user != NULL ? users_put(users, user) : NULL;
        if (replaced != NULL)
            user_destroy(replaced);
        if (user == NULL)
            refuse(why, "%.*s: user: %s", (int)place.size, place.data, cause.data);
        word_list_release(&list);
    }
    bool is_read = cause.size == 0;
    buffer_release(&cause);
    return is_read;
}

static void add_default_user(struct users *users, struct server *server, struct buffer *why) {
    const struct bytes words[] = {BYTES(DEFAULT_USER), BYTES("on"), BYTES("~*"), BYTES("&*"), BYTES("+@all")};
    struct bytes password = bytes_from_text(server->settings.requirepass);
    struct rule_context context = context_of(server);
    const struct user *given = users_find(users, words[0]);
    if (given == NULL) {
        struct user *user = users_draft(users, &context, words, COUNT_OF(words), why);
        user_set_password(user, password);
        users_put(users, user);
    } else if (password.size > 0 && user_accepts(given, NULL)) {
        log_line(&server->logger, LOG_WARNING,
                 "requirepass has no effect, because the default user is defined with nopass (hint: give "
                 "that user a password)");
    }
}

bool acl_load(struct server *server, struct client *caller, struct buffer *why) {
    const char *path = server->settings.aclfile;
    struct rule_context context = context_of(server);
    struct users users = {0};
    bool is_read =
        path[0] != '\0' ? users_read(&users, &context, path, why) : read_directives(&users, server, why);
    if (is_read) {
        add_default_user(&users, server, why);
        struct users old = server->acl->users;
        server->acl->users = users;
        users = old;
        review_clients(server, caller);
    }
    users_release(&users);
    return is_read;
}

void acl_update_directives(struct server *server) {
    struct settings *settings = &server->settings;
    const struct users *users = &server->acl->users;
    if (!server->acl->is_edited || settings->aclfile[0] != '\0')
        return;
    settings->users.size = 0;
    for (size_t i = 0; i < users_count(users); i++) {
        struct buffer line = {0}, words = {0};
        user_describe(users_at(users, i), &line);
        users_split_line(buffer_bytes(&line), &words);
        settings_add_user(settings, "", BUFFER_ITEMS(&words, struct bytes) + 1,
                          BUFFER_COUNT(&words, struct bytes) - 1);
        buffer_release(&line);
        buffer_release(&words);
    }
}
