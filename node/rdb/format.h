/* The numbers of RDB, the format of Redis's snapshots and DUMP payloads.
 *
 *   file      "REDIS" and four digits, or "VALKEY" and three; records; RDB_END; checksum
 *   record    an opcode and its operands, or a type, a key and a value
 *   payload   a type, a value, the version in two bytes, checksum
 *
 * Redis and Valkey share the versions up to 11 and the types up to 21. From there on the version says whose
 * numbers are meant. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum rdb_version {
    RDB_VERSION_FIRST_CHECKSUM = 5,
    RDB_VERSION_REDIS_5 = 9,
    RDB_VERSION_REDIS_7_0 = 10,
    RDB_VERSION_REDIS_7_4 = 12,
    RDB_VERSION_REDIS_8_8 = 14,
    RDB_VERSION_VALKEY_9 = 80,
};

enum rdb_type {
    RDB_STRING = 0,
    RDB_LIST = 1,
    RDB_SET = 2,
    RDB_ZSET_TEXT_SCORES = 3,
    RDB_HASH = 4,
    RDB_ZSET = 5,
    RDB_MODULE_FIRST_DRAFT = 6,
    RDB_MODULE = 7,
    RDB_LIST_ZIPLIST = 10,
    RDB_SET_INTSET = 11,
    RDB_ZSET_ZIPLIST = 12,
    RDB_HASH_ZIPLIST = 13,
    RDB_LIST_OF_ZIPLISTS = 14,
    RDB_STREAM_1 = 15,
    RDB_HASH_LISTPACK = 16,
    RDB_ZSET_LISTPACK = 17,
    RDB_LIST_OF_LISTPACKS = 18,
    RDB_STREAM_2 = 19, /* Adds the counters behind a group's lag. */
    RDB_SET_LISTPACK = 20,
    RDB_STREAM_3 = 21, /* Adds when a consumer was last active. */

    RDB_VALKEY_TIMED_HASH = 22,

    RDB_TIMED_HASH = 24,
    RDB_TIMED_HASH_LISTPACK = 25,
    RDB_STREAM_4 = 26, /* Adds what XADD IDMP remembers. */
    RDB_STREAM_5 = 27, /* Adds pending items that XNACK has left without a consumer. */
};

enum rdb_opcode {
    RDB_SLOT_SIZES = 244,
    RDB_LIBRARY = 245,
    RDB_MODULE_STATE = 247,
    RDB_IDLE_SECONDS = 248,
    RDB_FREQUENCY = 249,
    RDB_NOTE = 250,
    RDB_DATABASE_SIZES = 251,
    RDB_DEADLINE_MS = 252,
    RDB_DEADLINE_SECONDS = 253,
    RDB_SELECT = 254,
    RDB_END = 255,
};

/* The first byte of a number, which may also start a string that is not stored as it is. */
enum rdb_lead {
    RDB_LEAD_14_BITS = 0x40,
    RDB_LEAD_32_BITS = 0x80,
    RDB_LEAD_64_BITS = 0x81,
    RDB_LEAD_INT8 = 0xc0,
    RDB_LEAD_INT32 = 0xc2,
    RDB_LEAD_LZF = 0xc3,
};

enum { RDB_VERSION_BYTES = 2, RDB_CHECKSUM_BYTES = 8, RDB_TIME_BYTES = 8 };

static inline bool rdb_version_is_known(uint64_t version) {
    return version <= RDB_VERSION_REDIS_8_8 || version == RDB_VERSION_VALKEY_9;
}
