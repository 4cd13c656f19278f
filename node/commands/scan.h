/* One step of a scan, whatever it walks: the cursor, the options and the reply. */
#pragma once

#include "node/commands/command.h"

/* The options that a command takes beside MATCH and COUNT. */
enum scan_extras {
    SCAN_TAKES_TYPE = 1 << 0,
    SCAN_TAKES_TTL = 1 << 1,
    SCAN_TAKES_NOVALUES = 1 << 2,
    SCAN_TAKES_NOSCORES = 1 << 3,
};

struct scan {
    uint32_t cursor;
    bool is_past_end; /* The client's cursor is none that a node gives out, so there is nothing to walk. */
    size_t count;
    struct bytes pattern;
    bool has_type, omits_values;
    bool omits_timed, omits_untimed; /* Keys with a deadline, and those without. */
    struct bytes type;
    struct buffer found; /* Each element after its size. */
    size_t found_count;
};

/* Reads the cursor at argv[index] and the options after it. False means that it has replied with an error. */
bool scan_begin(struct call *call, size_t index, enum scan_extras extras, struct scan *scan);
/* The same for the collection in argv[1], which it gives as well; NULL if there is none. */
bool scan_begin_in(struct call *call, enum value_type type, struct scan *scan, const struct entry **entry);
/* Copies the element. */
void scan_add(struct scan *scan, struct bytes element);
/* Replies with the next cursor and the elements, and releases the scan. */
void scan_finish(struct scan *scan, uint32_t next_cursor, struct reply *reply);
