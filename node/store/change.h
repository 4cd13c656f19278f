/* A change is one effect on the store. The log and snapshots hold nothing else, so the numbers of both
 * enums are part of their format: add to the ends only. */
#pragma once

#include <stdint.h>

#include "node/base/bytes.h"

enum change_kind {
    CHANGE_SET_STRING,   /* key becomes value, with the deadline in number */
    CHANGE_WRITE_RANGE,  /* value overwrites key at the offset in number, after zeroes if need be */
    CHANGE_SET_DEADLINE, /* key gets the deadline in number */
    CHANGE_DELETE,       /* key goes */
    CHANGE_MOVE,         /* key becomes the key named by field, in the database in number */
    CHANGE_COPY,         /* the same, but key stays */
    CHANGE_FLUSH,        /* db is emptied */
    CHANGE_SWAP,         /* db and the database in number trade places */
    CHANGE_WALL_OFFSET,  /* Unix time is group time plus number, which is signed */
    CHANGE_PUBLISH,      /* value is a message for the channel in key; nothing is stored */
    CHANGE_KIND_COUNT
};

/* Why a change was made. Every node derives the same keyspace events from it. */
enum cause {
    CAUSE_NONE,
    CAUSE_DEL,
    CAUSE_EXPIRED,
    CAUSE_EXPIRE,
    CAUSE_PERSIST,
    CAUSE_RENAME,
    CAUSE_MOVE,
    CAUSE_COPY,
    CAUSE_SET,
    CAUSE_SET_AND_EXPIRE,
    CAUSE_SETRANGE,
    CAUSE_APPEND,
    CAUSE_INCRBY,
    CAUSE_INCRBYFLOAT,
    CAUSE_SPUBLISH,
    CAUSE_COUNT
};

/* Borrows its bytes. The parts that its kind does not name are zero. */
struct change {
    enum change_kind kind;
    enum cause cause;
    unsigned db;
    struct bytes key, field, value;
    uint64_t number;
};

enum { MAX_DATABASES = 1 << 14, MAX_STRING_BYTES = 512 << 20 };

enum change_parts { PART_KEY = 1 << 0, PART_FIELD = 1 << 1, PART_VALUE = 1 << 2, PART_NUMBER = 1 << 3 };

static inline enum change_parts change_parts(enum change_kind kind) {
    static const enum change_parts parts[CHANGE_KIND_COUNT] = {
        [CHANGE_SET_STRING] = PART_KEY | PART_VALUE | PART_NUMBER,
        [CHANGE_WRITE_RANGE] = PART_KEY | PART_VALUE | PART_NUMBER,
        [CHANGE_SET_DEADLINE] = PART_KEY | PART_NUMBER,
        [CHANGE_DELETE] = PART_KEY,
        [CHANGE_MOVE] = PART_KEY | PART_FIELD | PART_NUMBER,
        [CHANGE_COPY] = PART_KEY | PART_FIELD | PART_NUMBER,
        [CHANGE_SWAP] = PART_NUMBER,
        [CHANGE_WALL_OFFSET] = PART_NUMBER,
        [CHANGE_PUBLISH] = PART_KEY | PART_VALUE,
    };
    return parts[kind];
}

static inline bool change_is_to_key(enum change_kind kind) {
    return (change_parts(kind) & PART_KEY) && kind != CHANGE_PUBLISH;
}
