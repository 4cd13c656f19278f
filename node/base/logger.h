/* The operator's log: one line per event, from any thread. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "node/base/macros.h"

enum log_level { LOG_DEBUG, LOG_VERBOSE, LOG_NOTICE, LOG_WARNING, LOG_NOTHING };

struct logger {
    FILE *stream; /* Borrowed. */
    /* Borrowed, or NULL. Opened for each line, so that it can be rotated. The stream stands in if it fails.
     */
    const char *path;
    _Atomic enum log_level threshold;
    _Atomic uint64_t recent_warnings[16];
};

/* Escapes control characters, so that a client's or a peer's text cannot forge a line. */
PRINTF_LIKE(3) void log_line(struct logger *logger, enum log_level level, const char *format, ...);
/* For what others can cause again and again: the same warning comes about once a minute. */
PRINTF_LIKE(2) void log_recurring(struct logger *logger, const char *format, ...);
