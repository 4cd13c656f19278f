/* The node's state and counters, as INFO's text. Needs the server's lock exclusively. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

struct report {
    struct server *server; /* Borrowed. */
    uint64_t now_ms;       /* Group time. */
    struct buffer text;    /* The caller releases it. */
};

struct report_section {
    const char *name; /* In lower case. */
    const char *title;
    void (*write)(struct report *report);
};

/* In Redis's order. Ends with one that has no name. */
extern const struct report_section report_sections[];

void report_add(struct report *report, const struct report_section *section);
