#include "deploy/tool/verify/panel.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/random.h>

#include "deploy/tool/clock.h"
#include "deploy/tool/complain.h"
#include "deploy/tool/info.h"
#include "node/base/memory.h"

enum { TRIES = 5, LONGEST_POLL_MS = 20, NUMBER_TEXT_BYTES = 48 };

enum outcome { GOES_ON, OVERTAKEN, FAILED };

static bool blame(const struct panelist *node) {
    return complain("%s: %s", node->address.text, node->connection.failure);
}

bool panel_add(struct panel *panel, const struct address *address) {
    for (size_t i = 0; i < panel->count; i++)
        if (address_equal(&panel->nodes[i].address, address))
            return true;
    if (panel->count == PANEL_MAX_NODES)
        return complain("at most %d nodes are compared at once (hint: name some of the replicas)",
                        PANEL_MAX_NODES);
    panel->nodes[panel->count++].address = *address;
    return true;
}

static bool add_replicas(struct panel *panel, const struct panelist *node, struct bytes info) {
    for (int i = 0;; i++) {
        struct bytes field = info_nth(info, "slave", i);
        struct address address;
        if (field.size == 0)
            return true;
        if (!info_address(field, &address))
            return complain("%s has a replica whose address is not usable (hint: name the replicas)",
                            node->address.text);
        if (!panel_add(panel, &address))
            return false;
    }
}

static bool greet(struct panel *panel, struct panelist *node, const struct access *access,
                  bool finds_replicas) {
    if (!connection_open(&node->connection, &node->address, access, panel->patience_seconds * 1000))
        return blame(node);
    const redisReply *reply = connection_ask_info(&node->connection);
    if (reply == NULL)
        return blame(node);
    struct bytes info = reply_bytes(reply);
    if (info_field(info, "lapse_version").size == 0)
        return complain("%s is not a lapse node", node->address.text);
    bool is_primary = info_is_primary(info);
    if (is_primary != (node == panel->nodes))
        return complain("%s is a %s (hint: name the primary first, and then only replicas)",
                        node->address.text, is_primary ? "primary" : "replica");
    return !finds_replicas || add_replicas(panel, node, info);
}

bool panel_open(struct panel *panel, const struct access *access) {
    getentropy(&panel->seed, sizeof panel->seed);
    bool finds_replicas = panel->count == 1;
    for (size_t i = 0; i < panel->count; i++)
        if (!greet(panel, &panel->nodes[i], access, finds_replicas))
            return false;
    return panel->count > 1 || complain("%s has no replica to compare it with", panel->nodes[0].address.text);
}

void panel_close(struct panel *panel) {
    for (size_t i = 0; i < panel->count; i++) {
        connection_close(&panel->nodes[i].connection);
        buffer_release(&panel->nodes[i].rows);
    }
}

int compare_rows(const void *a, const void *b) {
    const struct digest_row *first = a, *second = b;
    if (first->db != second->db)
        return first->db < second->db ? -1 : 1;
    if ((first->type == DIGEST_POLICY) != (second->type == DIGEST_POLICY))
        return first->type == DIGEST_POLICY ? -1 : 1;
    return bytes_compare(first->name, second->name);
}

static bool read_digest(struct panelist *node, const redisReply *reply) {
    node->key_count = (size_t)reply_element(reply, 0)->integer;
    node->sums = reply_bytes(reply_element(reply, 1));
    struct bytes rows = reply_bytes(reply_element(reply, 2));
    node->rows.size = 0;
    for (struct digest_row row; digest_row_take(&rows, &row);)
        *BUFFER_PUSH(&node->rows, struct digest_row) = row;
    if (node->rows.size > 0)
        qsort(node->rows.data, BUFFER_COUNT(&node->rows, struct digest_row), sizeof(struct digest_row),
              compare_rows);
    return (rows.size == 0 && node->sums.size == DIGEST_BUCKETS * sizeof(uint64_t)) ||
           complain("%s gave a malformed digest (hint: use the tool that came with it)", node->address.text);
}

/* Before the token is out, waits until the node is ready for it, and afterwards for the digest. A scan takes
 * as long as it takes. */
static enum outcome await(const struct panel *panel, struct panelist *node, bool is_token_out) {
    int64_t end_us = monotonic_us() + panel->patience_seconds * US_PER_SECOND;
    for (int64_t polls = 0;; polls++) {
        connection_queue(&node->connection, "LAPSE.DIGEST RESULT");
        const redisReply *reply = connection_receive(&node->connection);
        if (reply == NULL) {
            blame(node);
            return FAILED;
        }
        if (reply->type == REDIS_REPLY_ARRAY)
            return read_digest(node, reply) ? GOES_ON : FAILED;
        struct bytes state = reply_bytes(reply);
        if (bytes_is_word(state, "overtaken"))
            return OVERTAKEN;
        if (bytes_is_word(state, "ready") && !is_token_out)
            return GOES_ON;
        if (!bytes_is_word(state, is_token_out ? "scanning" : "copying") && monotonic_us() > end_us) {
            complain("%s did not get to the same place in the log in %d s: it lags, is cut off, or "
                     "follows another primary (hint: see INFO replication, or raise --patience)",
                     node->address.text, panel->patience_seconds);
            return FAILED;
        }
        sleep_ms(MIN(1 + polls / 4, LONGEST_POLL_MS));
    }
}

static enum outcome await_all(struct panel *panel, bool is_token_out) {
    enum outcome outcome = GOES_ON;
    for (size_t i = 0; i < panel->count && outcome == GOES_ON; i++)
        outcome = await(panel, &panel->nodes[i], is_token_out);
    return outcome;
}

static bool order_all(struct panel *panel, const struct bytes *words, size_t count) {
    for (size_t i = 0; i < panel->count; i++) {
        connection_queue_bytes(&panel->nodes[i].connection, count, words);
        if (connection_receive(&panel->nodes[i].connection) == NULL)
            return blame(&panel->nodes[i]);
    }
    return true;
}

static bool publish(struct panelist *primary, const char *token) {
    connection_queue(&primary->connection, "PUBLISH " DIGEST_CHANNEL " %s", token);
    return connection_receive(&primary->connection) != NULL || blame(primary);
}

static enum outcome try_digest(struct panel *panel, const char *kind, const struct bytes *rest,
                               size_t rest_count) {
    char seed[NUMBER_TEXT_BYTES], token[NUMBER_TEXT_BYTES];
    snprintf(seed, sizeof seed, "%" PRId64, panel->seed);
    snprintf(token, sizeof token, "%" PRId64 ":%u", panel->seed, ++panel->digest_count);
    const struct bytes head[] = {BYTES("LAPSE.DIGEST"), bytes_from_text(kind), bytes_from_text(seed),
                                 bytes_from_text(token)};
    size_t count = COUNT_OF(head) + rest_count;
    struct bytes *words = memory_allocate(count * sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = i < COUNT_OF(head) ? head[i] : rest[i - COUNT_OF(head)];
    enum outcome outcome = order_all(panel, words, count) ? await_all(panel, false) : FAILED;
    free(words);
    if (outcome != GOES_ON)
        return outcome;
    return publish(&panel->nodes[0], token) ? await_all(panel, true) : FAILED;
}

bool panel_digest(struct panel *panel, const char *kind, const struct bytes *rest, size_t rest_count) {
    for (int i = 0; i < TRIES; i++) {
        enum outcome outcome = try_digest(panel, kind, rest, rest_count);
        if (outcome != OVERTAKEN)
            return outcome == GOES_ON;
    }
    return complain(
        "%d times running, a flush, a swap, a rename or a full sync replaced the data being compared "
        "(hint: try again later)",
        TRIES);
}
