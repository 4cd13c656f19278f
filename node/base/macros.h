#pragma once

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* For a rare path, which would otherwise make its hot caller too large to be inlined. */
#define OUT_OF_LINE __attribute__((noinline))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define KILOBYTE ((size_t)1 << 10)
#define MEGABYTE ((size_t)1 << 20)
#define GIGABYTE ((size_t)1 << 30)

enum { CACHE_LINE_BYTES = 64 };

static inline void prefetch(const void *address) {
    __builtin_prefetch(address);
    /* GCC takes a function that only prefetches for one without effect, and drops the calls to it. */
    __asm__ volatile("");
}
