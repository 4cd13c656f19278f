/* The operator's log: one line per event, from any thread. */
#pragma once

#include <stdio.h>

#include "node/base/macros.h"

enum log_level { LOG_DEBUG, LOG_VERBOSE, LOG_NOTICE, LOG_WARNING, LOG_NOTHING };

struct logger {
    FILE *stream; /* Borrowed. */
    _Atomic enum log_level threshold;
};

/* Escapes control characters, so that a client's or a peer's text cannot forge a line. */
PRINTF_LIKE(3) void log_line(struct logger *logger, enum log_level level, const char *format, ...);
