/* A digest as it travels from a node to the tool. Every number is 64 bits, little-endian. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

/* A message here marks the place in the log at which every node takes its digest. */
#define DIGEST_CHANNEL "__lapse__:verify"

/* The sums are one number for each bucket. */
enum { DIGEST_BUCKETS = 1 << 14 };

/* As a row's type: its name is the pattern of a policy. */
enum { DIGEST_POLICY = 255 };

/* One key: these five numbers and the size of its name, then the name. */
struct digest_row {
    uint64_t db, type, deadline_ms;
    uint64_t has_value; /* 0 if the value changed before it had been read. */
    uint64_t value;     /* Covers the deadlines of its fields. */
    struct bytes name;
};

void digest_row_append(struct buffer *rows, const struct digest_row *row);
/* Takes a row off the front, which its name then points into. Returns false if there is no whole one. */
bool digest_row_take(struct bytes *rows, struct digest_row *row);
