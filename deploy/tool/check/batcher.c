#include "deploy/tool/check/batcher.h"

#include <assert.h>

#include "deploy/tool/check/keys.h"
#include "deploy/tool/clock.h"

static int primary_now(struct run *run) {
    run_lock(run);
    int primary = run_primary(run);
    run_unlock(run);
    return primary;
}

static bool was_replaced(const struct batcher *batcher) {
    int primary = primary_now(batcher->run);
    return primary != NO_NODE && primary != batcher->node;
}

static void end_term(struct batcher *batcher) {
    connection_close(&batcher->connection);
    run_lock(batcher->run);
    batcher->run->term = 0;
    memcpy(batcher->run->write_failure, batcher->connection.failure, CONNECTION_FAILURE_BYTES);
    run_unlock(batcher->run);
}

static bool begin_term(struct batcher *batcher) {
    batcher->node = primary_now(batcher->run);
    batcher->term = batcher->last_batch + 1;
    batcher->workload.first_key = batcher->workload.key_count;
    return batcher->node != NO_NODE && run_connect(batcher->run, &batcher->connection, batcher->node);
}

static void queue_write(struct batcher *batcher, const struct operation *write) {
    struct key_name key = key_name(&batcher->run->history, write->key);
    if (write->kind == OP_CREATE)
        connection_queue(&batcher->connection, "SET %s %u PX %d", key.text, write->batch, (int)write->number);
    else if (write->kind == OP_OVERWRITE)
        connection_queue(&batcher->connection, "SET %s %u XX PX %d", key.text, write->batch,
                         (int)write->number);
    else if (write->kind == OP_RENEW)
        connection_queue(&batcher->connection, "PEXPIRE %s %d", key.text, (int)write->number);
    else
        connection_queue(&batcher->connection, "PERSIST %s", key.text);
}

/* A paused primary is worth waiting for, but not once another has taken over. */
static const redisReply *await_reply(struct batcher *batcher, int64_t sent_us) {
    struct run *run = batcher->run;
    struct connection *connection = &batcher->connection;
    while (connection->is_open) {
        const redisReply *reply = connection_poll(connection, RETRY_MS);
        if (reply != NULL && reply->type != REDIS_REPLY_ERROR)
            return reply;
        if (reply != NULL)
            connection_fail(connection, "%s", reply->str);
        else if (connection->is_open && (run->is_hurried || was_replaced(batcher) ||
                                         run_now_us(run) - sent_us > 2 * TIMEOUT_MS * US_PER_MS))
            connection_fail(connection, "a write got no answer");
    }
    return NULL;
}

static enum outcome outcome_of(const redisReply *reply) {
    if (reply->type == REDIS_REPLY_STATUS || (reply->type == REDIS_REPLY_INTEGER && reply->integer == 1))
        return OUTCOME_YES;
    return reply->type == REDIS_REPLY_NIL || reply->type == REDIS_REPLY_INTEGER ? OUTCOME_NO
                                                                                : OUTCOME_UNKNOWN;
}

/* Sets the outcomes, if it succeeds. */
static bool transact(struct batcher *batcher, struct operation *writes, size_t count, int64_t sent_us) {
    struct connection *connection = &batcher->connection;
    connection_queue(connection, "MULTI");
    for (size_t i = 0; i < count; i++)
        queue_write(batcher, &writes[i]);
    connection_queue(connection, "SET %s %u PX %d", marker_name(&batcher->run->history, batcher->term).text,
                     batcher->last_batch, LONG_TTL_MS);
    connection_queue(connection, "EXEC");
    const redisReply *results = NULL;
    for (size_t i = 0; i < count + 3; i++)
        if ((results = await_reply(batcher, sent_us)) == NULL)
            return false;
    for (size_t i = 0; i <= count; i++)
        if (results->elements != count + 1 || outcome_of(results->element[i]) == OUTCOME_UNKNOWN)
            return connection_fail(connection, "a transaction failed: %s",
                                   reply_bytes(reply_element(results, i)).data);
    for (size_t i = 0; i < count; i++)
        writes[i].outcome = (uint8_t)outcome_of(results->element[i]);
    return true;
}

static void plan(struct batcher *batcher, struct operation *writes, size_t count) {
    struct run *run = batcher->run;
    batcher->last_batch++;
    for (size_t i = 0; i < count; i++) {
        writes[i] = workload_next(&batcher->workload);
        writes[i].batch = batcher->last_batch;
        writes[i].node = (uint8_t)batcher->node;
        writes[i].is_on_primary = true;
    }
    run_lock(run);
    for (; run->history.key_count < batcher->workload.key_count; run->history.key_count++)
        *BUFFER_PUSH(&run->key_terms, uint32_t) = batcher->term;
    run_unlock(run);
}

bool batcher_send(struct batcher *batcher, size_t write_count) {
    struct run *run = batcher->run;
    assert(write_count <= MAX_KEYS_AT_ONCE);
    if (!batcher->connection.is_open || was_replaced(batcher)) {
        end_term(batcher);
        if (!begin_term(batcher))
            return false;
        write_count = 0;
    }
    struct operation writes[MAX_KEYS_AT_ONCE];
    plan(batcher, writes, write_count);
    struct batch batch = {.sent_us = run_now_us(run), .term = batcher->term, .node = (uint8_t)batcher->node};
    batch.is_acknowledged = transact(batcher, writes, write_count, batch.sent_us);
    batch.received_us = run_now_us(run);
    for (size_t i = 0; i < write_count; i++) {
        writes[i].sent_us = batch.sent_us;
        writes[i].received_us = batcher->last_write_us = batch.received_us;
    }
    run_lock(run);
    *BUFFER_PUSH(&run->history.batches, struct batch) = batch;
    run_record(run, writes, write_count);
    if (batch.is_acknowledged) {
        run->term = batcher->term;
        run->writing_node = batcher->node;
    }
    run_unlock(run);
    if (!batch.is_acknowledged)
        end_term(batcher);
    return batch.is_acknowledged;
}
