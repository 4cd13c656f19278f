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

    /* An index counts from a list's head. */
    CHANGE_LIST_INSERT,       /* value becomes the element at the index in number */
    CHANGE_LIST_REPLACE,      /* value replaces the element at the index in number */
    CHANGE_LIST_REMOVE,       /* count elements go, from the index in number on */
    CHANGE_LIST_REMOVE_EQUAL, /* the same, but only those of them that equal value */

    /* A change to a member or field that is missing does nothing. */
    CHANGE_SET_ADD,           /* field is a member */
    CHANGE_SET_REMOVE,        /* field is not */
    CHANGE_ZSET_PUT,          /* field is a member, and number has the bits of its score */
    CHANGE_ZSET_REMOVE,       /* field is not */
    CHANGE_HASH_PUT,          /* field becomes value, with the deadline in number */
    CHANGE_HASH_SET_DEADLINE, /* field gets the deadline in number */
    CHANGE_HASH_REMOVE,       /* field goes */

    CHANGE_LIBRARY_PUT,    /* value is the source of the library of functions named by field */
    CHANGE_LIBRARY_REMOVE, /* that library goes */

    /* An id is in number and count: see values/stream_changes.h. Removing a missing item, pending or not,
     * does nothing. */
    CHANGE_STREAM_SET_STATE, /* the last id is this; value has the greatest deleted id and the count of adds
                              */
    CHANGE_STREAM_ADD,       /* an item has the id, the names in field and the values in value */
    CHANGE_STREAM_REMOVE,    /* the item with the id goes, and the id counts as deleted */
    CHANGE_STREAM_TRIM,      /* the items up to and with the id go */
    CHANGE_GROUP_PUT,        /* field is a group that has read up to the id; value has how many items */
    CHANGE_GROUP_REMOVE,     /* field is not */
    CHANGE_CONSUMER_PUT,     /* value is a consumer in the group in field, seen at number, active at count */
    CHANGE_CONSUMER_REMOVE,  /* value is not, and its pending items go */
    CHANGE_PENDING_PUT,    /* the id is pending in the group in field; value says when, how often, to whom */
    CHANGE_PENDING_REMOVE, /* the id is not */

    CHANGE_POLICY_PUT,    /* field is a pattern with a policy in db: see policies.h */
    CHANGE_POLICY_REMOVE, /* field is not */
    CHANGE_KIND_COUNT
};

/* Why a change was made. Every node derives the same keyspace events from it, so of the changes that make
 * up one event, only the first has a cause. */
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
    CAUSE_EVICTED,
    CAUSE_SETBIT,
    CAUSE_LPUSH,
    CAUSE_RPUSH,
    CAUSE_LPOP,
    CAUSE_RPOP,
    CAUSE_LINSERT,
    CAUSE_LSET,
    CAUSE_LREM,
    CAUSE_LTRIM,
    CAUSE_SORTSTORE,
    CAUSE_SADD,
    CAUSE_SREM,
    CAUSE_SPOP,
    CAUSE_SINTERSTORE,
    CAUSE_SUNIONSTORE,
    CAUSE_SDIFFSTORE,
    CAUSE_ZADD,
    CAUSE_ZINCR,
    CAUSE_ZREM,
    CAUSE_ZPOPMIN,
    CAUSE_ZPOPMAX,
    CAUSE_ZREMRANGEBYSCORE,
    CAUSE_ZREMRANGEBYRANK,
    CAUSE_ZREMRANGEBYLEX,
    CAUSE_ZINTERSTORE,
    CAUSE_ZUNIONSTORE,
    CAUSE_ZDIFFSTORE,
    CAUSE_ZRANGESTORE,
    CAUSE_HSET,
    CAUSE_HSET_AND_EXPIRE,
    CAUSE_HINCRBY,
    CAUSE_HINCRBYFLOAT,
    CAUSE_HDEL,
    CAUSE_HEXPIRE,
    CAUSE_HPERSIST,
    CAUSE_HEXPIRED,
    CAUSE_HEXPIRED_MORE, /* A further field of the same event, which still has to be counted. */
    CAUSE_HEXPIRED_ALL,  /* A hash goes whole, since all its fields are due. */
    CAUSE_PFADD,
    CAUSE_RESTORE,
    CAUSE_XADD,
    CAUSE_XTRIM,
    CAUSE_XDEL,
    CAUSE_XSETID,
    CAUSE_XGROUP_CREATE,
    CAUSE_XGROUP_SETID,
    CAUSE_XGROUP_DESTROY,
    CAUSE_XGROUP_CREATECONSUMER,
    CAUSE_XGROUP_DELCONSUMER,
    CAUSE_COUNT
};

/* Borrows its bytes. The parts that its kind does not name are zero. */
struct change {
    enum change_kind kind;
    enum cause cause;
    unsigned db;
    struct bytes key, field, value;
    uint64_t number, count;
};

enum { MAX_DATABASES = 1 << 14, MAX_STRING_BYTES = 512 << 20 };

enum value_type {
    VALUE_STRING,
    VALUE_LIST,
    VALUE_SET,
    VALUE_ZSET,
    VALUE_HASH,
    VALUE_STREAM,
    VALUE_TYPE_COUNT
};

enum change_parts {
    PART_KEY = 1 << 0,
    PART_FIELD = 1 << 1,
    PART_VALUE = 1 << 2,
    PART_NUMBER = 1 << 3,
    PART_COUNT = 1 << 4,
    PARTS_ID = PART_NUMBER | PART_COUNT,
};

struct change_shape {
    enum change_parts parts;
    bool creates; /* Its key may be absent. */
    bool edits;   /* It works inside a value of this type. */
    enum value_type type;
};

static inline struct change_shape change_shape(enum change_kind kind) {
    static const struct change_shape shapes[CHANGE_KIND_COUNT] = {
        [CHANGE_SET_STRING] = {PART_KEY | PART_VALUE | PART_NUMBER, .creates = true},
        [CHANGE_WRITE_RANGE] = {PART_KEY | PART_VALUE | PART_NUMBER, .creates = true, .edits = true,
                                VALUE_STRING},
        [CHANGE_SET_DEADLINE] = {.parts = PART_KEY | PART_NUMBER},
        [CHANGE_DELETE] = {.parts = PART_KEY},
        [CHANGE_MOVE] = {.parts = PART_KEY | PART_FIELD | PART_NUMBER},
        [CHANGE_COPY] = {.parts = PART_KEY | PART_FIELD | PART_NUMBER},
        [CHANGE_SWAP] = {.parts = PART_NUMBER},
        [CHANGE_WALL_OFFSET] = {.parts = PART_NUMBER},
        [CHANGE_PUBLISH] = {.parts = PART_KEY | PART_VALUE},
        [CHANGE_LIST_INSERT] = {PART_KEY | PART_VALUE | PART_NUMBER, .creates = true, .edits = true,
                                VALUE_LIST},
        [CHANGE_LIST_REPLACE] = {PART_KEY | PART_VALUE | PART_NUMBER, .edits = true, VALUE_LIST},
        [CHANGE_LIST_REMOVE] = {PART_KEY | PART_NUMBER | PART_COUNT, .edits = true, VALUE_LIST},
        [CHANGE_LIST_REMOVE_EQUAL] = {PART_KEY | PART_VALUE | PART_NUMBER | PART_COUNT, .edits = true,
                                      VALUE_LIST},
        [CHANGE_SET_ADD] = {PART_KEY | PART_FIELD, .creates = true, .edits = true, VALUE_SET},
        [CHANGE_SET_REMOVE] = {PART_KEY | PART_FIELD, .edits = true, VALUE_SET},
        [CHANGE_ZSET_PUT] = {PART_KEY | PART_FIELD | PART_NUMBER, .creates = true, .edits = true, VALUE_ZSET},
        [CHANGE_ZSET_REMOVE] = {PART_KEY | PART_FIELD, .edits = true, VALUE_ZSET},
        [CHANGE_HASH_PUT] = {PART_KEY | PART_FIELD | PART_VALUE | PART_NUMBER, .creates = true, .edits = true,
                             VALUE_HASH},
        [CHANGE_HASH_SET_DEADLINE] = {PART_KEY | PART_FIELD | PART_NUMBER, .edits = true, VALUE_HASH},
        [CHANGE_HASH_REMOVE] = {PART_KEY | PART_FIELD, .edits = true, VALUE_HASH},
        [CHANGE_LIBRARY_PUT] = {.parts = PART_FIELD | PART_VALUE},
        [CHANGE_LIBRARY_REMOVE] = {.parts = PART_FIELD},
        [CHANGE_STREAM_SET_STATE] = {PART_KEY | PART_VALUE | PARTS_ID, .creates = true, .edits = true,
                                     VALUE_STREAM},
        [CHANGE_STREAM_ADD] = {PART_KEY | PART_FIELD | PART_VALUE | PARTS_ID, .creates = true, .edits = true,
                               VALUE_STREAM},
        [CHANGE_STREAM_REMOVE] = {PART_KEY | PARTS_ID, .edits = true, VALUE_STREAM},
        [CHANGE_STREAM_TRIM] = {PART_KEY | PARTS_ID, .edits = true, VALUE_STREAM},
        [CHANGE_GROUP_PUT] = {PART_KEY | PART_FIELD | PART_VALUE | PARTS_ID, .edits = true, VALUE_STREAM},
        [CHANGE_GROUP_REMOVE] = {PART_KEY | PART_FIELD, .edits = true, VALUE_STREAM},
        [CHANGE_CONSUMER_PUT] = {PART_KEY | PART_FIELD | PART_VALUE | PART_NUMBER | PART_COUNT, .edits = true,
                                 VALUE_STREAM},
        [CHANGE_CONSUMER_REMOVE] = {PART_KEY | PART_FIELD | PART_VALUE, .edits = true, VALUE_STREAM},
        [CHANGE_PENDING_PUT] = {PART_KEY | PART_FIELD | PART_VALUE | PARTS_ID, .edits = true, VALUE_STREAM},
        [CHANGE_PENDING_REMOVE] = {PART_KEY | PART_FIELD | PARTS_ID, .edits = true, VALUE_STREAM},
        [CHANGE_POLICY_PUT] = {.parts = PART_FIELD | PART_VALUE | PART_NUMBER | PART_COUNT},
        [CHANGE_POLICY_REMOVE] = {.parts = PART_FIELD},
    };
    return shapes[kind];
}

static inline bool change_is_to_key(enum change_kind kind) {
    return (change_shape(kind).parts & PART_KEY) && kind != CHANGE_PUBLISH;
}

/* Its field names another key, in the database in number. */
static inline bool change_has_target(enum change_kind kind) {
    return kind == CHANGE_MOVE || kind == CHANGE_COPY;
}

/* As in Redis, these break no watch and invalidate no cache. */
static inline bool change_is_to_group(enum change_kind kind) {
    return kind >= CHANGE_GROUP_PUT && kind <= CHANGE_PENDING_REMOVE;
}

static inline bool cause_expires_field(enum cause cause) {
    return cause == CAUSE_HEXPIRED || cause == CAUSE_HEXPIRED_MORE;
}

/* Gives the cause once, and CAUSE_NONE from then on. */
static inline enum cause cause_take(enum cause *cause) {
    enum cause taken = *cause;
    *cause = CAUSE_NONE;
    return taken;
}
