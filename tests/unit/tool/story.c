#include "tests/unit/tool/story.h"

#include "deploy/tool/clock.h"
#include "node/base/memory.h"

static uint32_t add_batch(struct story *story, int at_ms, bool is_acknowledged) {
    *BUFFER_PUSH(&story->history.batches, struct batch) = (struct batch){
        at_ms * US_PER_MS, (at_ms + 2) * US_PER_MS, story->term, (uint8_t)story->primary, is_acknowledged};
    return history_batch_count(&story->history);
}

static struct operation *add(struct story *story, int at_ms, enum operation_kind kind, int node) {
    struct operation *operation = BUFFER_PUSH(&story->history.operations, struct operation);
    *operation = (struct operation){.sent_us = at_ms * US_PER_MS,
                                    .received_us = (at_ms + 2) * US_PER_MS,
                                    .key = story->key,
                                    .kind = (uint8_t)kind,
                                    .node = (uint8_t)node,
                                    .is_on_primary = node == story->primary};
    if (operation->received_us > story->history.end_us)
        story->history.end_us = operation->received_us;
    if (story->key >= story->history.key_count)
        story->history.key_count = story->key + 1;
    return operation;
}

int story_begin(void **state) {
    struct story *story = *state = memory_allocate_zeroed(sizeof *story);
    story->history.tolerance_us = 10 * US_PER_MS;
    story->history.node_count = 3;
    story_fail_over(story, 0, A);
    return 0;
}

int story_end(void **state) {
    struct story *story = *state;
    if (story->verdict != NULL)
        verdict_destroy(story->verdict);
    history_release(&story->history);
    free(story);
    return 0;
}

struct operation *story_write(struct story *story, int at_ms, enum operation_kind kind, int ttl_ms,
                              enum outcome outcome) {
    struct operation *write = add(story, at_ms, kind, story->primary);
    write->batch = add_batch(story, at_ms, outcome != OUTCOME_UNKNOWN);
    write->number = ttl_ms;
    write->outcome = (uint8_t)outcome;
    return write;
}

void story_fail_over(struct story *story, int at_ms, int node) {
    story->primary = node;
    story->term = history_batch_count(&story->history) + 1;
    add_batch(story, at_ms, true);
}

void story_close(struct story *story, int at_ms, int from_ms) {
    story->history.last_batch = add_batch(story, at_ms, true);
    *BUFFER_PUSH(&story->history.subscriptions, struct subscription) =
        (struct subscription){from_ms * US_PER_MS, (at_ms + 5) * US_PER_MS, (uint8_t)story->primary};
}

struct operation *story_read(struct story *story, int at_ms, int node, uint32_t marker, int64_t value) {
    struct operation *read = add(story, at_ms, OP_READ, node);
    read->batch = marker;
    read->number = value;
    read->outcome = value == NIL ? OUTCOME_NO : OUTCOME_YES;
    return read;
}

struct operation *story_final_read(struct story *story, int at_ms, int node, uint32_t marker, int64_t value) {
    struct operation *read = story_read(story, at_ms, node, marker, value);
    read->kind = OP_FINAL_READ;
    return read;
}

void story_event(struct story *story, int at_ms, int node) {
    struct operation *event = add(story, at_ms, OP_EXPIRED_EVENT, node);
    event->received_us = event->sent_us;
}

unsigned story_judge(struct story *story) {
    if (story->verdict != NULL)
        verdict_destroy(story->verdict);
    story->verdict = judge(&story->history);
    unsigned kinds = 0;
    for (int kind = 0; kind < ANOMALY_KINDS; kind++)
        kinds |= (unsigned)(story->verdict->findings[kind].key_count > 0) << kind;
    return kinds;
}
