#include "node/server/commands/common.h"

#include "node/base/integer.h"
#include "node/base/memory.h"
#include "node/server/client.h"
#include "node/server/server.h"

void reply_text_pair(struct reply *reply, const char *name, const char *text) {
    reply_text(reply, name);
    reply_text(reply, text);
}

void reply_integer_pair(struct reply *reply, const char *name, int64_t value) {
    reply_text(reply, name);
    reply_integer(reply, value);
}

void reply_subcommand_misuse(struct call *call, const char *container) {
    reply_error(call->reply, "ERR unknown subcommand or wrong number of arguments for '%.*s'. Try %s HELP.",
                BYTES_SHOWN(call->argv[1]), container);
}

bool flush_mode_check(struct call *call, const char *subject) {
    bool is_right =
        call->argc == 2 ||
        (call->argc == 3 && (bytes_is_word(call->argv[2], "sync") || bytes_is_word(call->argv[2], "async")));
    if (!is_right)
        reply_error(call->reply, "ERR %s SYNC|ASYNC option", subject);
    return is_right;
}

bool label_check(struct call *call, struct bytes text, struct bytes subject) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '!' || text.data[i] > '~') {
            reply_error(call->reply, "ERR %.*s cannot contain spaces, newlines or special characters.",
                        BYTES_SHOWN(subject));
            return false;
        }
    }
    return true;
}

void label_set(char **label, struct bytes text) {
    free(*label);
    *label = text.size > 0 ? memory_copy_text(text) : NULL;
}

bool argument_timeout_ms(struct call *call, size_t index, int64_t *timeout_ms) {
    if (!integer_parse(call->argv[index], timeout_ms))
        reply_error(call->reply, "ERR timeout is not an integer or out of range");
    else if (*timeout_ms < 0)
        reply_error(call->reply, "ERR timeout is negative");
    else if (*timeout_ms > INT64_MAX - (int64_t)call->keyspace->now_ms)
        reply_error(call->reply, "ERR timeout is out of range");
    else
        return true;
    return false;
}

struct client *find_client(const struct server *server, int64_t id) {
    struct client *client;
    TAILQ_FOREACH (client, &server->clients, in_server)
        if (client->id == (uint64_t)id && !client->killed)
            break;
    return client;
}
