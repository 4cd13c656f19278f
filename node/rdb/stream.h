/* A stream in RDB is its blocks, its counters and its groups. A block is a base id and a listpack:
 *
 *   live count, deleted count, count of names, names, 0
 *   for each item: flags, its id less the base, its fields, and the count of those elements
 *
 * An item's fields are a count, then names and values in turn; or only values, if it has the block's names.
 */
#pragma once

#include "node/rdb/builder.h"
#include "node/rdb/format.h"

enum { RDB_ITEM_IS_DELETED = 1 << 0, RDB_ITEM_HAS_BLOCK_NAMES = 1 << 1 };
enum { RDB_RAW_ID_BYTES = 16 }; /* Two big-endian numbers. */

static inline bool rdb_is_stream(unsigned type) {
    return type == RDB_STREAM_1 || type == RDB_STREAM_2 || type == RDB_STREAM_3 || type == RDB_STREAM_4 ||
           type == RDB_STREAM_5;
}

void rdb_read_stream(struct rdb_builder *builder, enum rdb_type type);
/* As RDB_STREAM_2. */
void rdb_write_stream(struct buffer *out, const struct entry *entry);
