#include "node/server/insight/monitors.h"

#include <inttypes.h>

#include "node/base/words.h"
#include "node/server/client.h"
#include "node/server/clock.h"
#include "node/server/commands/common.h"
#include "node/server/insight/meter.h"
#include "node/server/insight/secrets.h"
#include "node/server/server.h"

static struct buffer describe(const struct call *call) {
    const struct client *client = call->client;
    uint64_t now_us = clock_us(CLOCK_REALTIME);
    struct buffer line = {0};
    buffer_printf(&line, "+%" PRIu64 ".%06" PRIu64 " [%u %s]", now_us / 1000000, now_us % 1000000, client->db,
                  call_is_from_script(call) ? "lua" : client->address);
    for (size_t i = 0; i < call->argc; i++) {
        buffer_append(&line, BYTES(" "));
        words_quote_always(&line, shown_argument(call, i));
    }
    buffer_append(&line, BYTES("\r\n"));
    return line;
}

void monitors_show(const struct call *call) {
    const struct buffer *monitors = &call->client->server->monitors;
    if (call->command->flags & COMMAND_ADMIN)
        return;
    struct push *push = push_create_plain(describe(call));
    for (size_t i = 0; i < BUFFER_COUNT(monitors, struct client *); i++)
        client_push(BUFFER_ITEMS(monitors, struct client *)[i], push);
    push_release(push);
}

void monitors_forget(struct client *client) {
    if (!client->is_monitor)
        return;
    struct buffer *monitors = &client->server->monitors;
    struct client **place = BUFFER_ITEMS(monitors, struct client *);
    while (*place != client)
        place++;
    *place = BUFFER_ITEMS(monitors, struct client *)[BUFFER_COUNT(monitors, struct client *) - 1];
    monitors->size -= sizeof(struct client *);
    client->is_monitor = false;
    meters_adjust(client->server);
}

static void command_monitor(struct call *call) {
    struct client *client = call->client;
    if (client->is_in_exec) {
        reply_error(call->reply, "ERR MONITOR isn't allowed for DENY BLOCKING client");
        return;
    }
    if (!client->is_monitor)
        *BUFFER_PUSH(&client->server->monitors, struct client *) = client;
    client->is_monitor = true;
    meters_adjust(client->server);
    reply_ok(call->reply);
}

static const struct command commands[] = {
    {"monitor", command_monitor, 1, CLIENT_STATE_FLAGS | COMMAND_ADMIN | COMMAND_EXCLUSIVE, 0, NO_KEYS, "",
     "Shows this connection each command that the node runs, until RESET."},
};

const struct command_family monitor_commands = COMMAND_FAMILY("server", commands);
