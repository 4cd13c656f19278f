#include "node/server/commands/client_list.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#include "node/base/integer.h"
#include "node/commands/arguments.h"
#include "node/server/acl/acl.h"
#include "node/server/client.h"
#include "node/server/clock.h"
#include "node/server/commands/client_tracking.h"
#include "node/server/pubsub.h"
#include "node/server/server.h"
#include "node/server/tracking/tracker.h"
#include "node/server/transaction.h"
#include "node/server/waiting.h"
#include "node/server/watches.h"
#include "replication/replication.h"

/* The last two are replication's links, which are not clients and are not listed. */
enum client_type { TYPE_ANY, TYPE_NORMAL, TYPE_PUBSUB, TYPE_REPLICA, TYPE_PRIMARY };

/* Zeroes and NULLs let every client through. */
struct filter {
    enum client_type type;
    uint64_t id, min_age_s;
    const struct bytes *address, *local_address;
    const struct user *user;
    const struct client *spared;
};

static uint64_t seconds_since(uint64_t then_ms) {
    return (steady_ms() - then_ms) / 1000;
}

static bool is_address(const struct bytes *wanted, const char *address) {
    return wanted == NULL || bytes_equal(*wanted, bytes_from_text(address));
}

static bool passes(const struct filter *filter, const struct client *client) {
    enum client_type type = client->subscriber != NULL ? TYPE_PUBSUB : TYPE_NORMAL;
    return !client->killed && client != filter->spared &&
           (filter->type == TYPE_ANY || filter->type == type) &&
           (filter->user == NULL || filter->user == client->user) &&
           (filter->id == 0 || filter->id == client->id) && is_address(filter->address, client->address) &&
           is_address(filter->local_address, client->local_address) &&
           seconds_since(client->created_ms) >= filter->min_age_s;
}

static bool parse_type(struct call *call, struct bytes word, enum client_type *type) {
    static const struct {
        const char *word;
        enum client_type type;
    } types[] = {
        {"normal", TYPE_NORMAL}, {"pubsub", TYPE_PUBSUB},  {"replica", TYPE_REPLICA},
        {"slave", TYPE_REPLICA}, {"master", TYPE_PRIMARY},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (bytes_is_word(word, types[i].word)) {
            *type = types[i].type;
            return true;
        }
    }
    reply_error(call->reply, "ERR Unknown client type '%.*s'", BYTES_SHOWN(word));
    return false;
}

static void describe_flags(struct buffer *out, const struct client *client, uint64_t now_ms) {
    const struct {
        char letter;
        bool is_set;
    } flags[] = {
        {'O', client->is_monitor},
        {'P', client->subscriber != NULL},
        {'x', client->transaction != NULL},
        {'b', client_is_waiting(client)},
        {'t', client->tracker != NULL},
        {'R', client->tracker != NULL && client->tracker->is_redirect_broken},
        {'B', client->tracker != NULL && client->tracker->mode == TRACK_PREFIXES},
        {'d', watches_are_broken(client->server->watches, client, now_ms)},
        {'c', client->closing},
        {'U', client_is_on_unix_socket(client)},
        {'r', client->reads_replicas},
        {'e', client->no_evict},
        {'T', client->no_touch},
    };
    size_t start = out->size;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].is_set)
            *BUFFER_PUSH(out, char) = flags[i].letter;
    if (out->size == start)
        *BUFFER_PUSH(out, char) = 'N';
}

static const char *or_empty(const char *label) {
    return label != NULL ? label : "";
}

static void describe(struct buffer *out, const struct client *client, const struct call *call) {
    /* The reply is lost by now, so the text need not grow further. */
    if (out->size > call->reply->max_bytes)
        return;
    buffer_printf(out,
                  "id=%" PRIu64 " addr=%s laddr=%s fd=%d name=%s age=%" PRIu64 " idle=%" PRIu64 " flags=",
                  client->id, client->address, client->local_address, client->socket, or_empty(client->name),
                  seconds_since(client->created_ms), seconds_since(client->active_ms));
    describe_flags(out, client, call->keyspace->now_ms);
    buffer_printf(out, " db=%u sub=%zu psub=%zu ssub=%zu multi=%zd watch=%zu", client->db,
                  pubsub_count_of(client, SUBSCRIBED_CHANNEL), pubsub_count_of(client, SUBSCRIBED_PATTERN),
                  pubsub_count_of(client, SUBSCRIBED_SHARD),
                  client->transaction != NULL ? (ssize_t)transaction_command_count(client) : -1,
                  watches_count_of(client));
    /* The zeroes are the sizes of buffers that only Redis has. Some libraries fail without the fields. */
    struct client_buffers buffers = client_buffers(client);
    buffer_printf(out, " qbuf=%zu qbuf-free=0 argv-mem=0 multi-mem=%zu obl=0 oll=0 omem=%zu tot-mem=%zu",
                  buffers.input_bytes, transaction_bytes(client), buffers.output_bytes, buffers.memory_bytes);
    const struct command *command = client->last_command;
    buffer_printf(out, " cmd=%s user=%s redir=%" PRId64 " resp=%d lib-name=%s lib-ver=%s\n",
                  command != NULL ? command->name : "NULL", client->user->name, redirect_id_of(client),
                  (int)client->reply.protocol, or_empty(client->library), or_empty(client->library_version));
}

void describe_caller(struct buffer *out, const struct call *call) {
    describe(out, call->client, call);
    out->size -= strlen("\n");
}

static void list_passing(struct call *call, const struct filter *filter) {
    struct buffer text = {0};
    const struct client *client;
    TAILQ_FOREACH (client, &call->client->server->clients, in_server)
        if (passes(filter, client))
            describe(&text, client, call);
    reply_verbatim(call->reply, buffer_bytes(&text));
    buffer_release(&text);
}

void command_client_info(struct call *call) {
    struct buffer text = {0};
    describe(&text, call->client, call);
    reply_verbatim(call->reply, buffer_bytes(&text));
    buffer_release(&text);
}

static int compare_id_with_client(const void *id, const void *element) {
    uint64_t wanted = *(const uint64_t *)id, found = (*(const struct client *const *)element)->id;
    return (wanted > found) - (wanted < found);
}

static void list_by_id(struct call *call) {
    struct buffer by_id = {0}, text = {0};
    const struct client *client;
    TAILQ_FOREACH (client, &call->client->server->clients, in_server)
        *BUFFER_PUSH(&by_id, const struct client *) = client;

    assert(by_id.data != NULL); /* The caller is among them. */

    size_t index = 3;
    for (int64_t id; index < call->argc && integer_parse(call->argv[index], &id); index++) {
        const struct client **found =
            bsearch(&(uint64_t){(uint64_t)id}, by_id.data, BUFFER_COUNT(&by_id, const struct client *),
                    sizeof(const struct client *), compare_id_with_client);
        if (found != NULL && !(*found)->killed)
            describe(&text, *found, call);
    }
    if (index < call->argc)
        reply_error(call->reply, "ERR Invalid client ID");
    else
        reply_verbatim(call->reply, buffer_bytes(&text));
    buffer_release(&text);
    buffer_release(&by_id);
}

void command_client_list(struct call *call) {
    struct filter filter = {0};
    if (call->argc == 2) {
        list_passing(call, &filter);
    } else if (call->argc == 4 && bytes_is_word(call->argv[2], "type")) {
        if (parse_type(call, call->argv[3], &filter.type))
            list_passing(call, &filter);
    } else if (call->argc > 3 && bytes_is_word(call->argv[2], "id")) {
        list_by_id(call);
    } else {
        reply_syntax_error(call->reply);
    }
}

static bool parse_positive(struct call *call, struct bytes text, const char *subject, uint64_t *value) {
    int64_t number;
    if (!integer_parse(text, &number) || number <= 0) {
        reply_error(call->reply, "ERR %s should be greater than 0", subject);
        return false;
    }
    *value = (uint64_t)number;
    return true;
}

static bool parse_age(struct call *call, struct bytes text, uint64_t *age_s) {
    if (integer_parse(text, &(int64_t){0}))
        return parse_positive(call, text, "maxage", age_s);
    reply_error(call->reply, "ERR maxage is not an integer or out of range");
    return false;
}

static bool parse_condition(struct call *call, struct bytes name, const struct bytes *value,
                            struct filter *filter) {
    if (bytes_is_word(name, "id"))
        return parse_positive(call, *value, "client-id", &filter->id);
    if (bytes_is_word(name, "maxage"))
        return parse_age(call, *value, &filter->min_age_s);
    if (bytes_is_word(name, "type"))
        return parse_type(call, *value, &filter->type);

    if (bytes_is_word(name, "addr")) {
        filter->address = value;
    } else if (bytes_is_word(name, "laddr")) {
        filter->local_address = value;
    } else if (bytes_is_word(name, "skipme") &&
               (bytes_is_word(*value, "yes") || bytes_is_word(*value, "no"))) {
        filter->spared = bytes_is_word(*value, "yes") ? call->client : NULL;
    } else if (!bytes_is_word(name, "user")) {
        reply_syntax_error(call->reply);
        return false;
    } else {
        filter->user = users_find(&call->client->server->acl->users, *value);
        if (filter->user == NULL)
            reply_error(call->reply, "ERR No such user '%.*s'", BYTES_SHOWN(*value));
        return filter->user != NULL;
    }
    return true;
}

static size_t kill_clients(struct client *caller, const struct filter *filter) {
    size_t count = 0;
    for (struct client *client = TAILQ_FIRST(&caller->server->clients), *next; client != NULL;
         client = next) {
        next = TAILQ_NEXT(client, in_server);
        if (!passes(filter, client))
            continue;
        client_dismiss(client, caller);
        count++;
    }
    return count;
}

/* A link has no id, address, user or age to be picked out by, so a filter that names one passes no link. */
static size_t kill_links(struct replication *replication, const struct filter *filter) {
    if (filter->id != 0 || filter->min_age_s != 0 || filter->address != NULL ||
        filter->local_address != NULL || filter->user != NULL)
        return 0;
    return filter->type == TYPE_REPLICA ? replication_drop_replicas(replication)
                                        : replication_drop_primary(replication);
}

static void kill_by_conditions(struct call *call) {
    struct filter filter = {.spared = call->client};
    for (size_t i = 2; i < call->argc; i += 2)
        if (!parse_condition(call, call->argv[i], &call->argv[i + 1], &filter))
            return;
    bool wants_links = filter.type == TYPE_REPLICA || filter.type == TYPE_PRIMARY;
    reply_integer(call->reply, (int64_t)(wants_links ? kill_links(call->client->server->replication, &filter)
                                                     : kill_clients(call->client, &filter)));
}

void command_client_kill(struct call *call) {
    if (call->argc % 2 == 0)
        kill_by_conditions(call);
    else if (call->argc > 3)
        reply_syntax_error(call->reply);
    else if (kill_clients(call->client, &(struct filter){.address = &call->argv[2]}) > 0)
        reply_ok(call->reply);
    else
        reply_error(call->reply, "ERR No such client");
}
