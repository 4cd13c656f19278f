#include "node/server/loops/docket.h"

#include "node/commands/command_table.h"
#include "node/server/connections/client_limits.h"
#include "node/server/connections/connection.h"
#include "node/server/server.h"

enum {
    FULL_PARTS = 64, /* Each holds buffers until it settles, and so many stay in the cache. */
    FULL_REQUESTS = 2048,
    FULL_INPUT_BYTES = 128 * 1024,
    MAX_REQUESTS_PER_CONNECTION = 1024,
    MAX_LOOKAHEAD_PER_REQUEST = 256,
};

void docket_release(struct docket *docket) {
    buffer_release(&docket->parts);
    buffer_release(&docket->requests);
    request_arguments_release(&docket->arguments);
    lookahead_release(&docket->lookahead);
}

void docket_clear(struct docket *docket) {
    docket->parts.size = docket->requests.size = docket->input_bytes = 0;
    request_arguments_clear(&docket->arguments);
    lookahead_clear(&docket->lookahead);
}

static void look_ahead_for_script(struct docket *docket, const struct request *request, unsigned db) {
    const struct bytes *argv = docket_argv(docket, request);
    if (request->argc > SCRIPT_FIRST_KEY_AT && !bytes_equal(argv[SCRIPT_KEY_COUNT_AT], BYTES("0")))
        lookahead_add(&docket->lookahead, db, hasher_hash(&docket->server->hasher, argv[SCRIPT_FIRST_KEY_AT]),
                      (struct bytes){0});
}

static void look_ahead(struct docket *docket, const struct request *request, unsigned db) {
    const struct command *command = request->command;
    if (command == NULL || !command_takes(command, request->argc))
        return;
    if (command->keys.first == 0) {
        if (command->flags & COMMAND_SCRIPT)
            look_ahead_for_script(docket, request, db);
        return;
    }
    const struct bytes *argv = docket_argv(docket, request);
    struct bytes member = command_likely_member(command, argv, request->argc);
    size_t last = command_last_key(command, request->argc);
    if (last > MAX_LOOKAHEAD_PER_REQUEST)
        last = MAX_LOOKAHEAD_PER_REQUEST;
    for (size_t i = (size_t)command->keys.first; i <= last; i += (size_t)command->keys.step)
        lookahead_add(&docket->lookahead, db, hasher_hash(&docket->server->hasher, argv[i]), member);
}

static void add_request(struct docket *docket, size_t first_argument, size_t size, unsigned db) {
    struct request *request = BUFFER_PUSH(&docket->requests, struct request);
    request->size = size;
    request->first_argument = first_argument;
    request->argc = BUFFER_COUNT(&docket->arguments.list, struct bytes) - first_argument;
    request->command = request->argc > 0 ? command_table_resolve(docket->server->commands,
                                                                 docket_argv(docket, request), request->argc)
                                         : NULL;
    request->first_key = (uint32_t)lookahead_count(&docket->lookahead);
    look_ahead(docket, request, db);
    request->key_end = (uint32_t)lookahead_count(&docket->lookahead);
}

static void parse(struct docket *docket, struct part *part) {
    struct connection *connection = part->connection;
    struct request_limits limits = {docket->server->limits->max_bulk_bytes,
                                    connection_needs_password(connection)};
    /* The limits for the next request depend on whether this one authenticates, and a command that is
     * waiting will most likely wait again. */
    bool one_only = limits.is_unauthenticated || connection->client.waits_for != WAITS_FOR_NOTHING;
    size_t max_requests = one_only ? 1 : MAX_REQUESTS_PER_CONNECTION;
    struct bytes input = connection_input(connection);
    while (input.size > 0 && part->request_count < max_requests) {
        size_t first_argument = BUFFER_COUNT(&docket->arguments.list, struct bytes);
        request_parse(input, &limits, &connection->progress, &docket->arguments, &part->last);
        if (part->last.status != REQUEST_COMPLETE)
            break;
        add_request(docket, first_argument, part->last.size, connection->client.db);
        part->request_count++;
        input = (struct bytes){input.data + part->last.size, input.size - part->last.size};
    }
    docket->input_bytes += connection_input(connection).size - input.size;
    connection->has_requests = input.size > 0 && part->last.status != REQUEST_INCOMPLETE;
}

void docket_add(struct docket *docket, struct connection *connection) {
    struct part *part = BUFFER_PUSH(&docket->parts, struct part);
    part->connection = connection;
    part->first_request = BUFFER_COUNT(&docket->requests, struct request);
    part->request_count = 0;
    part->last.status = REQUEST_COMPLETE;
    if (connection_can_run(connection))
        parse(docket, part);
}

bool docket_is_full(const struct docket *docket) {
    return BUFFER_COUNT(&docket->parts, struct part) >= FULL_PARTS ||
           BUFFER_COUNT(&docket->requests, struct request) >= FULL_REQUESTS ||
           docket->input_bytes >= FULL_INPUT_BYTES;
}
