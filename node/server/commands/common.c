#include "node/server/commands/common.h"

#include "node/base/memory.h"
#include "node/server/client.h"
#include "node/server/server.h"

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

struct client *find_client(const struct server *server, int64_t id) {
    struct client *client;
    TAILQ_FOREACH (client, &server->clients, in_server)
        if (client->id == (uint64_t)id && !client->killed)
            break;
    return client;
}
