/* What follows a field's name in a hash, packed or large: a mark and the deadline, if it has one, and then
 * the value as an element. A set's members have no tail. */
#pragma once

#include "node/store/values/map.h"

enum {
    TAIL_TIMED_MARK = 0xff, /* No element starts with it. */
    TAIL_DEADLINE_BYTES = 1 + sizeof(uint64_t),
};

static inline bool tail_is_timed(const char *at) {
    return (unsigned char)*at == TAIL_TIMED_MARK;
}

static inline uint64_t tail_deadline_ms(const char *at) {
    uint64_t deadline_ms = DEADLINE_NONE;
    if (tail_is_timed(at))
        memcpy(&deadline_ms, at + 1, sizeof deadline_ms);
    return deadline_ms;
}

static inline const char *tail_value(const char *at) {
    return tail_is_timed(at) ? at + TAIL_DEADLINE_BYTES : at;
}

/* Returns the address after the tail. */
static inline const char *tail_read(const char *at, struct field *field) {
    field->deadline_ms = tail_deadline_ms(at);
    return element_read(tail_value(at), &field->value);
}

static inline void tail_read_none(struct field *field) {
    field->deadline_ms = DEADLINE_NONE;
    field->value.text = BYTES("");
}

/* What a change puts at the start of a tail. */
struct tail_patch {
    uint64_t deadline_ms;
    struct encoded_element value; /* Of no size if the change leaves the value alone. */
    size_t size;
};

static inline struct tail_patch tail_patch_for(const struct change *change) {
    struct tail_patch patch = {.deadline_ms = DEADLINE_NONE, .value.body = BYTES("")};
    if (change->kind != CHANGE_SET_ADD)
        patch.deadline_ms = change->number;
    if (change->kind == CHANGE_HASH_PUT)
        patch.value = element_encode(change->value);
    patch.size =
        (patch.deadline_ms != DEADLINE_NONE ? TAIL_DEADLINE_BYTES : 0) + element_encoded_size(&patch.value);
    return patch;
}

/* How much of a hash's tail the patch replaces. */
static inline size_t tail_patched_size(const char *at, const struct tail_patch *patch) {
    return (size_t)((patch->value.head_size > 0 ? element_skip(tail_value(at)) : tail_value(at)) - at);
}

static inline void tail_write(char *at, const struct tail_patch *patch) {
    if (patch->deadline_ms != DEADLINE_NONE) {
        *at++ = (char)TAIL_TIMED_MARK;
        at = mempcpy(at, &patch->deadline_ms, sizeof patch->deadline_ms);
    }
    element_write(at, &patch->value);
}
