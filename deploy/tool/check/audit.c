#include "deploy/tool/check/audit.h"

#include "deploy/tool/check/keys.h"
#include "deploy/tool/clock.h"
#include "node/base/integer.h"

struct audit {
    struct batcher *batcher;
    struct run *run;
    int64_t give_up_us;
    struct buffer reads; /* Of one node; recorded only if all of them succeed. */
    bool lacks_deadlines;
};

static bool has_patience(const struct audit *audit) {
    return !audit->run->is_hurried && run_now_us(audit->run) < audit->give_up_us;
}

static void renew_patience(struct audit *audit) {
    audit->give_up_us = run_now_us(audit->run) + audit->run->options->patience_seconds * US_PER_SECOND;
}

static bool read_deadlines(struct audit *audit, struct connection *connection, const struct operation *reads,
                           size_t count) {
    int64_t sent_us = run_now_us(audit->run);
    for (size_t i = 0; i < count; i++)
        if (reads[i].outcome == OUTCOME_YES)
            connection_queue(connection, "PEXPIRETIME %s", key_name(&audit->run->history, reads[i].key).text);
    for (size_t i = 0; i < count; i++) {
        if (reads[i].outcome != OUTCOME_YES)
            continue;
        const redisReply *reply = connection_poll(connection, TIMEOUT_MS);
        if (reply == NULL)
            return connection->is_open && connection_fail(connection, "PEXPIRETIME got no answer");
        if (reply->type != REDIS_REPLY_INTEGER) {
            audit->lacks_deadlines = true;
            continue;
        }
        struct operation *read = BUFFER_PUSH(&audit->reads, struct operation);
        *read = reads[i];
        read->kind = OP_READ_DEADLINE;
        read->number = reply->integer;
        read->sent_us = sent_us;
        read->received_us = run_now_us(audit->run);
    }
    return true;
}

/* Only this thread changes the keys' count and terms, so it reads them without the lock. */
static bool read_all(struct audit *audit, struct connection *connection, int node) {
    struct run *run = audit->run;
    audit->reads.size = 0;
    for (uint32_t key = 0; key < run->history.key_count;) {
        struct operation reads[MAX_KEYS_AT_ONCE];
        size_t count = 0;
        for (int64_t sent_us = run_now_us(run); count < COUNT_OF(reads) && key < run->history.key_count;
             key++)
            reads[count++] = (struct operation){.kind = OP_FINAL_READ,
                                                .sent_us = sent_us,
                                                .key = key,
                                                .batch = BUFFER_ITEMS(&run->key_terms, uint32_t)[key],
                                                .node = (uint8_t)node,
                                                .is_on_primary = node == audit->batcher->node};
        if (!keys_read(&run->history, connection, reads, count))
            return false;
        for (size_t i = 0; i < count; i++) {
            reads[i].received_us = run_now_us(run);
            *BUFFER_PUSH(&audit->reads, struct operation) = reads[i];
        }
        if (!read_deadlines(audit, connection, reads, count))
            return false;
    }
    return true;
}

static void record_reads(struct audit *audit) {
    run_lock(audit->run);
    run_record(audit->run, BUFFER_ITEMS(&audit->reads, struct operation),
               BUFFER_COUNT(&audit->reads, struct operation));
    run_unlock(audit->run);
}

/* A batch on either side of the reads, all in one term, shows that the node was the primary throughout. */
static bool audit_primary(struct audit *audit) {
    struct batcher *batcher = audit->batcher;
    for (renew_patience(audit); has_patience(audit); sleep_ms(RETRY_MS)) {
        if (!batcher_send(batcher, 0))
            continue;
        uint32_t term = batcher->term;
        if (read_all(audit, &batcher->connection, batcher->node) && batcher_send(batcher, 0) &&
            batcher->term == term) {
            record_reads(audit);
            return true;
        }
    }
    return false;
}

static bool has_caught_up(const struct audit *audit, struct connection *connection) {
    connection_queue(connection, "GET %s", marker_name(&audit->run->history, audit->batcher->term).text);
    const redisReply *marker = connection_receive(connection);
    int64_t batch;
    return marker != NULL && integer_parse(reply_bytes(marker), &batch) &&
           batch == audit->batcher->last_batch;
}

static void audit_replica(struct audit *audit, int node) {
    struct run *run = audit->run;
    struct connection connection = {0};
    bool is_read = false;
    /* A node that is away is not waited for. One that is behind is. */
    while (!is_read && (connection.is_open || run_connect(run, &connection, node))) {
        is_read = has_caught_up(audit, &connection) && read_all(audit, &connection, node) &&
                  has_caught_up(audit, &connection);
        if (!has_patience(audit))
            break;
        sleep_ms(is_read ? 0 : RETRY_MS);
    }
    if (is_read) {
        record_reads(audit);
    } else {
        run_lock(run);
        history_omit(&run->history, "The final state of %s: %s", run->history.nodes[node].address.text,
                     connection.is_open ? "it did not catch up with the primary in time (--patience)"
                                        : connection.failure);
        run_unlock(run);
    }
    connection_close(&connection);
}

void audit_nodes(struct batcher *batcher) {
    struct run *run = batcher->run;
    struct audit audit = {.batcher = batcher, .run = run};
    bool has_primary = audit_primary(&audit);
    run_lock(run);
    int node_count = (int)run->history.node_count;
    if (has_primary)
        run->history.last_batch = batcher->last_batch;
    else
        history_omit(&run->history, "Lost writes, missing events and the nodes' final state: %s.",
                     run->is_hurried ? "the check was interrupted twice"
                                     : "no primary took writes at the end");
    if (node_count == 1)
        history_omit(&run->history, "Replication: no replica was found.");
    if (audit.lacks_deadlines)
        history_omit(&run->history, "Whether deadlines are equal on all nodes: PEXPIRETIME was refused.");
    run_unlock(run);
    renew_patience(&audit);
    for (int node = 0; has_primary && node < node_count; node++)
        if (node != batcher->node)
            audit_replica(&audit, node);
    buffer_release(&audit.reads);
}

static bool delete_keys(const struct history *history, struct connection *connection) {
    size_t unanswered = 0, total = (size_t)history->key_count + history_batch_count(history);
    for (size_t i = 0; i < total; i++) {
        uint32_t batch = (uint32_t)(i + 1 - history->key_count);
        bool is_key = i < history->key_count;
        if (is_key || history_batch(history, batch)->term == batch) {
            connection_queue(connection, "DEL %s",
                             (is_key ? key_name(history, (uint32_t)i) : marker_name(history, batch)).text);
            unanswered++;
        }
        if (unanswered == MAX_KEYS_AT_ONCE || i + 1 == total)
            for (; unanswered > 0; unanswered--)
                if (connection_receive(connection) == NULL)
                    return false;
    }
    return true;
}

void audit_clean_up(struct run *run) {
    struct history *history = &run->history;
    struct connection connection = {0};
    bool has_primary = false, has_failed = false;
    for (int node = 0; node < (int)history->node_count; node++) {
        if (run->nodes[node].role == ROLE_PRIMARY) {
            has_primary = true;
            has_failed |= !run_connect(run, &connection, node) || !delete_keys(history, &connection);
        }
    }
    if (history->key_count > 0 && (has_failed || !has_primary))
        history_omit(history, "Could not delete the keys that begin with %s (%s). Some of them never expire.",
                     history->prefix, has_failed ? connection.failure : "there is no primary");
    connection_close(&connection);
}
