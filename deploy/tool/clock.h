#pragma once

#include <stdint.h>
#include <time.h>

#define US_PER_MS INT64_C(1000)
#define US_PER_SECOND INT64_C(1000000)

static inline int64_t monotonic_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * US_PER_SECOND + now.tv_nsec / 1000;
}

static inline struct timespec timespec_from_us(int64_t time_us) {
    return (struct timespec){time_us / US_PER_SECOND, time_us % US_PER_SECOND * 1000};
}

static inline void sleep_ms(int64_t duration_ms) {
    struct timespec duration = timespec_from_us(duration_ms * US_PER_MS);
    nanosleep(&duration, NULL);
}
