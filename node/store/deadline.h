/* A deadline is the last millisecond of group time in which an item lives. It is unsigned so that the
 * largest Unix time that a client may give still fits after the wall offset is taken off. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define DEADLINE_NONE UINT64_MAX

static inline bool deadline_is_due(uint64_t deadline_ms, uint64_t now_ms) {
    return deadline_ms < now_ms;
}
