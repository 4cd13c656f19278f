/* The machine's clocks. Keys go by neither: they go by group time, from replication_now_us(). */
#pragma once

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static inline uint64_t steady_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* For timeouts and ages. */
static inline uint64_t steady_us(void) {
    return clock_us(CLOCK_MONOTONIC);
}

static inline uint64_t steady_ms(void) {
    return steady_us() / 1000;
}

static inline uint64_t wall_ms(void) {
    return clock_us(CLOCK_REALTIME) / 1000;
}
