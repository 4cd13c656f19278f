#include "node/server/transaction.h"

#include <assert.h>

#include "node/base/memory.h"
#include "node/server/client.h"
#include "node/server/dispatch.h"
#include "node/server/scripts.h"

struct queued_command {
    const struct command *command;
    size_t argc;
};

struct transaction {
    struct buffer commands;  /* Of struct queued_command. */
    struct buffer arguments; /* Of struct bytes, which get their addresses once text has stopped moving. */
    struct buffer text;      /* All arguments, end to end. */
    enum command_flags flags;
    bool is_spoiled;
};

void transaction_begin(struct client *client) {
    assert(client->transaction == NULL);
    client->transaction = memory_allocate_zeroed(sizeof *client->transaction);
}

static void destroy(struct transaction *transaction) {
    buffer_release(&transaction->commands);
    buffer_release(&transaction->arguments);
    buffer_release(&transaction->text);
    free(transaction);
}

void transaction_discard(struct client *client) {
    if (client->transaction != NULL)
        destroy(client->transaction);
    client->transaction = NULL;
}

void transaction_queue(struct call *call) {
    struct transaction *transaction = call->client->transaction;
    reply_status(call->reply, "QUEUED");
    if (transaction->is_spoiled)
        return;
    transaction->flags |= call->command->flags;
    *BUFFER_PUSH(&transaction->commands, struct queued_command) =
        (struct queued_command){call->command, call->argc};
    for (size_t i = 0; i < call->argc; i++) {
        *BUFFER_PUSH(&transaction->arguments, struct bytes) = (struct bytes){.size = call->argv[i].size};
        buffer_append(&transaction->text, call->argv[i]);
    }
}

void transaction_spoil(struct client *client) {
    client->transaction->is_spoiled = true;
}

bool transaction_is_spoiled(const struct client *client) {
    return client->transaction->is_spoiled;
}

static const struct bytes *locate_arguments(struct transaction *transaction) {
    struct bytes *arguments = BUFFER_ITEMS(&transaction->arguments, struct bytes);
    const char *text = transaction->text.data;
    for (size_t i = 0; i < BUFFER_COUNT(&transaction->arguments, struct bytes); i++) {
        arguments[i].data = text;
        text += arguments[i].size;
    }
    return arguments;
}

enum command_flags transaction_flags(const struct call *exec) {
    struct transaction *transaction = exec->client->transaction;
    enum command_flags flags = transaction->flags;
    if (!(flags & COMMAND_SCRIPT))
        return flags;
    /* A function may have been replaced since it was queued. */
    const struct queued_command *queued = BUFFER_ITEMS(&transaction->commands, struct queued_command);
    struct call call = *exec;
    call.argv = locate_arguments(transaction);
    for (size_t i = 0; i < transaction_command_count(exec->client); i++, call.argv += call.argc) {
        call.command = queued[i].command;
        call.argc = queued[i].argc;
        if (call.command->flags & COMMAND_SCRIPT)
            flags |= scripts_flags_of(&call);
    }
    return flags;
}

void transaction_run(struct call *call) {
    size_t count = transaction_command_count(call->client);
    /* Taken from the client first, since a command in it may end the client's state. */
    struct transaction *transaction = call->client->transaction;
    call->client->transaction = NULL;

    const struct queued_command *queued = BUFFER_ITEMS(&transaction->commands, struct queued_command);
    const struct bytes *argv = locate_arguments(transaction);
    reply_array(call->reply, count);
    for (size_t i = 0; i < count; i++) {
        dispatch_nested(call, queued[i].command, argv, queued[i].argc);
        argv += queued[i].argc;
    }
    destroy(transaction);
}

size_t transaction_command_count(const struct client *client) {
    const struct transaction *transaction = client->transaction;
    return transaction != NULL ? BUFFER_COUNT(&transaction->commands, struct queued_command) : 0;
}

size_t transaction_bytes(const struct client *client) {
    const struct transaction *transaction = client->transaction;
    if (transaction == NULL)
        return 0;
    return transaction->commands.size + transaction->arguments.size + transaction->text.size;
}
