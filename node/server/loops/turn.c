#include "node/server/loops/turn.h"

#include <sys/param.h>
#include <sys/random.h>

#include "node/base/memory.h"
#include "node/server/access.h"
#include "node/server/clock.h"
#include "node/server/connections/client_limits.h"
#include "node/server/connections/connection.h"
#include "node/server/connections/connection_memory.h"
#include "node/server/connections/pushes.h"
#include "node/server/dispatch.h"
#include "node/server/expirer.h"
#include "node/server/loops/docket.h"
#include "node/server/server.h"
#include "node/server/upkeep.h"
#include "node/server/waiting.h"
#include "replication/replication.h"

enum {
    FULL_OUTPUT_BYTES = 128 * 1024,  /* So much is sent before more is written, while it is in the cache. */
    LARGE_EXCHANGE_BYTES = 8 * 1024, /* A request and its reply: enough to make a brief command slow. */
};

struct turn {
    struct loop *loop;
    struct server *server;
    struct docket docket;
    size_t settled_count, begun_count; /* Of the parts. Those not yet begun may be given back. */

    /* While it holds the lock. */
    enum lock_mode mode;
    struct keyspace keyspace;
    uint64_t started_us;
    size_t output_bytes;
    struct reply *borrower; /* Of the part that is running, or NULL. */
    struct reply_loans loans;
};

struct turn *turn_create(struct loop *loop) {
    struct turn *turn = memory_allocate(sizeof *turn);
    *turn = (struct turn){.loop = loop,
                          .server = loop->server,
                          .docket = {.server = loop->server},
                          .keyspace = {.store = loop->server->store}};
    getentropy(&turn->keyspace.random, sizeof turn->keyspace.random);
    return turn;
}

void turn_destroy(struct turn *turn) {
    docket_release(&turn->docket);
    keyspace_release(&turn->keyspace);
    free(turn);
}

void turn_admit(struct turn *turn, struct connection *connection) {
    connection_receive(connection);
    docket_add(&turn->docket, connection);
}

bool turn_is_full(const struct turn *turn) {
    return docket_is_full(&turn->docket);
}

static enum lock_mode mode_for(const struct command *command) {
    return command != NULL && (command->flags & (COMMAND_WRITE | COMMAND_EXCLUSIVE)) ? LOCK_EXCLUSIVE
                                                                                     : LOCK_SHARED;
}

/* Every request of a turn had arrived before its time was read, so that time is right for all of them. It is
 * read again after a long command only to keep it close. */
static void read_clock(struct turn *turn) {
    turn->keyspace.now_ms = server_now_ms(turn->server);
}

static void lock(struct turn *turn, enum lock_mode mode) {
    server_lock(turn->server, mode);
    turn->mode = mode;
    meter_lap(&turn->loop->meter);
    read_clock(turn);
    if (mode == LOCK_EXCLUSIVE)
        upkeep_follow_wall_clock(turn->server, turn->keyspace.now_ms);
}

static void end_loans(struct turn *turn) {
    if (turn->borrower != NULL)
        reply_repay(turn->borrower, 0);
    turn->borrower = NULL;
}

/* The lock is then held exclusively until the turn next lets it go. */
bool turn_escalate(struct turn *turn) {
    if (turn->mode == LOCK_EXCLUSIVE)
        return false;
    end_loans(turn);
    meter_lap(&turn->loop->meter);
    server_unlock(turn->server, LOCK_SHARED);
    lock(turn, LOCK_EXCLUSIVE);
    return true;
}

static void publish_hits(struct turn *turn) {
    loop_count(turn->loop, COUNT_HITS, turn->keyspace.hits);
    loop_count(turn->loop, COUNT_MISSES, turn->keyspace.misses);
    loop_count(turn->loop, COUNT_HIDDEN_READS, turn->keyspace.hidden_reads);
    turn->keyspace.hits = turn->keyspace.misses = turn->keyspace.hidden_reads = 0;
}

static void run_request(struct turn *turn, const struct request *request, struct call *call) {
    struct keyspace *keyspace = &turn->keyspace;
    call->command = request->command;
    call->argv = docket_argv(&turn->docket, request);
    call->argc = request->argc;
    if (request->key_end > request->first_key) {
        lookahead_reach(&turn->docket.lookahead, keyspace->store, request->key_end);
        int first = request->command->keys.first;
        keyspace->hashed_name = call->argv[first != 0 ? first : SCRIPT_FIRST_KEY_AT];
        keyspace->hashed = lookahead_hash(&turn->docket.lookahead, request->first_key);
    }
    bool is_brief = call->command != NULL && (call->command->flags & (COMMAND_FAST | COMMAND_BRIEF));
    if (!is_brief) {
        publish_hits(turn);
        end_loans(turn);
    }
    size_t mark = call->reply->out.size;
    dispatch(call);
    if (UNLIKELY(request->size + call->reply->out.size > mark + LARGE_EXCHANGE_BYTES))
        meter_end_run(&turn->loop->meter, call, true);
    keyspace->hashed_name = (struct bytes){0};
    if (UNLIKELY(keyspace->met_due.size > 0)) {
        turn_escalate(turn);
        keyspace->may_expire = server_may_expire(turn->server);
        keyspace_expire_met(keyspace);
    }
    if (!is_brief) {
        read_clock(turn);
        call->max_string_bytes = turn->server->limits->max_bulk_bytes;
    }
}

/* What is borrowed passes through no cache of ours, so a reply may grow on while it can borrow. */
static bool goes_on_borrowing(const struct turn *turn, const struct connection *connection) {
    return turn->loans.count > 0 && turn->loans.count < REPLY_MAX_LOANS &&
           connection_unsent_bytes(connection) < connection_backlog_limit(connection);
}

/* Returns whether it got through them all. */
static bool run_requests(struct turn *turn, const struct part *part, struct call *call) {
    struct connection *connection = part->connection;
    struct client *client = &connection->client;
    size_t backlog_limit =
        MIN(connection_backlog_limit(connection), connection_unsent_bytes(connection) + FULL_OUTPUT_BYTES);
    const struct request *request =
        BUFFER_ITEMS(&turn->docket.requests, struct request) + part->first_request;
    for (size_t left = part->request_count; left > 0; left--, request++) {
        if (mode_for(request->command) > turn->mode)
            turn_escalate(turn);
        if (UNLIKELY(mailbox_has_letters(&turn->loop->pushes)) && !turn->server->is_standing_in)
            pushes_deliver(turn->loop);
        if (UNLIKELY(connection->fate != STAYS_OPEN || client->reply.overflowed ||
                     (connection_unsent_bytes(connection) >= backlog_limit &&
                      !goes_on_borrowing(turn, connection))))
            return false;
        if (request->argc > 0)
            run_request(turn, request, call);
        if (UNLIKELY(client->waits_for != WAITS_FOR_NOTHING)) {
            if (client->must_retry)
                return false;
            waiting_end(connection);
        }
        connection->input_done += request->size;
    }
    return true;
}

static void parse_again_later(struct connection *connection) {
    connection->progress = (struct request_progress){0};
    connection->has_requests = true;
}

static void run_part(struct turn *turn, const struct part *part) {
    struct connection *connection = part->connection;
    struct client *client = &connection->client;
    client->active_ms = turn->started_us / 1000;
    client->must_retry = false;
    connection_limit_replies(connection);
    struct call call = {.keyspace = &turn->keyspace,
                        .reply = &client->reply,
                        .max_string_bytes = turn->server->limits->max_bulk_bytes,
                        .client = client};
    size_t mark = reply_mark(&client->reply);
    if (turn->mode == LOCK_SHARED && connection->tls == NULL) {
        turn->borrower = &client->reply;
        client->reply.loans = &turn->loans;
    }
    bool has_run_all = run_requests(turn, part, &call);
    meter_end_run(&turn->loop->meter, &call, false);
    if (UNLIKELY(turn->loans.count > 0)) {
        connection_send_loans(connection);
        meter_lap(&turn->loop->meter); /* Or the next client's command would be charged for the sending. */
    }
    end_loans(turn);
    turn->output_bytes += MAX(reply_mark(&client->reply), mark) - mark;
    if (!has_run_all) {
        parse_again_later(connection);
    } else if (part->last.status == REQUEST_MALFORMED && connection->fate == STAYS_OPEN) {
        mark = reply_mark(&client->reply);
        reply_error(&client->reply, "ERR Protocol error: %s", part->last.problem);
        meter_count_error(&turn->loop->meter, &client->reply, mark);
        loop_count(turn->loop, COUNT_ERROR_REPLIES, 1);
        client_quit(client);
    }
    connection_check_growth(connection);
}

static bool has_work(const struct part *part) {
    return part->request_count > 0 || part->last.status == REQUEST_MALFORMED;
}

static struct part *part_at(const struct turn *turn, size_t index) {
    return BUFFER_ITEMS(&turn->docket.parts, struct part) + index;
}

/* It can fall whenever the turn waits for the lock or runs a script. */
static size_t part_count(const struct turn *turn) {
    return BUFFER_COUNT(&turn->docket.parts, struct part);
}

static bool needs_lock(const struct turn *turn) {
    for (size_t i = turn->settled_count; i < part_count(turn); i++)
        if (has_work(part_at(turn, i)) || part_at(turn, i)->connection->holds.is_open)
            return true;
    return false;
}

static void hold_replies(struct turn *turn) {
    if (turn->mode == LOCK_EXCLUSIVE)
        server_commit(turn->server);
    for (size_t i = turn->settled_count; i < turn->begun_count; i++)
        if (part_at(turn, i)->connection->holds.is_open)
            holds_close(part_at(turn, i)->connection);
}

static enum lock_mode first_mode(const struct turn *turn) {
    size_t first = part_at(turn, turn->begun_count)->first_request;
    return first < BUFFER_COUNT(&turn->docket.requests, struct request)
               ? mode_for(BUFFER_ITEMS(&turn->docket.requests, struct request)[first].command)
               : LOCK_SHARED;
}

/* Runs the next parts, under one hold of the lock. */
static void run_parts(struct turn *turn) {
    lock(turn, first_mode(turn));
    turn->started_us = steady_us();
    turn->output_bytes = 0;
    while (turn->begun_count < part_count(turn) && turn->output_bytes < FULL_OUTPUT_BYTES) {
        const struct part *part = part_at(turn, turn->begun_count++);
        if (has_work(part))
            run_part(turn, part);
    }
    hold_replies(turn);
    publish_hits(turn);
    /* Under saturation, expiry gets as much time as clients do, so that they cannot outrun it. */
    if (UNLIKELY(expirer_is_behind(turn->server->expirer, turn->keyspace.now_ms))) {
        uint64_t spent_us = steady_us() - turn->started_us;
        turn_escalate(turn);
        expirer_work(turn->server->expirer, spent_us);
    }
    server_unlock(turn->server, turn->mode);
    /* The replicas hear first, so that they apply a write while its reply is on the way. */
    if (turn->mode == LOCK_EXCLUSIVE && turn->loop->number == 0)
        replication_send_log(turn->server->replication);
}

static void settle_parts(struct turn *turn, size_t end) {
    while (turn->settled_count < MIN(end, part_count(turn))) {
        turn->begun_count = ++turn->settled_count;
        connection_settle(part_at(turn, turn->settled_count - 1)->connection);
    }
}

void turn_run(struct turn *turn) {
    if (part_count(turn) == 0)
        return;
    while (needs_lock(turn)) {
        run_parts(turn);
        settle_parts(turn, turn->begun_count);
    }
    settle_parts(turn, SIZE_MAX);
    turn->settled_count = turn->begun_count = 0;
    docket_clear(&turn->docket);
}

void turn_give_back(struct turn *turn) {
    for (size_t i = turn->begun_count; i < part_count(turn); i++) {
        parse_again_later(part_at(turn, i)->connection);
        connection_schedule(part_at(turn, i)->connection);
    }
    turn->docket.parts.size = turn->begun_count * sizeof(struct part);
}

bool turn_has(const struct turn *turn, const struct connection *connection) {
    for (size_t i = turn->settled_count; i < part_count(turn); i++)
        if (part_at(turn, i)->connection == connection)
            return true;
    return false;
}

bool turn_is_running(const struct turn *turn, const struct connection *connection) {
    return turn->begun_count > turn->settled_count &&
           part_at(turn, turn->begun_count - 1)->connection == connection;
}

void turn_run_standing_in(struct connection *connection) {
    struct turn *turn = turn_create(connection->loop);
    turn->mode = LOCK_EXCLUSIVE;
    turn->started_us = steady_us();
    read_clock(turn);
    turn_admit(turn, connection);
    if (has_work(part_at(turn, 0)))
        run_part(turn, part_at(turn, 0));
    turn_destroy(turn);
    connection_settle(connection);
}
