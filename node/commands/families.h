/* The commands that act on data. Every command table has them all. */
#pragma once

#include "node/commands/command.h"

extern const struct command_family counter_commands;  /* INCR and the like */
extern const struct command_family database_commands; /* KEYS, SCAN, FLUSHDB and the like */
extern const struct command_family dump_commands;
extern const struct command_family expiry_commands;
extern const struct command_family hash_commands; /* Those that name their fields */
extern const struct command_family hash_expiry_commands;
extern const struct command_family hash_listing_commands; /* HGETALL, HSCAN and the like */
extern const struct command_family hyperloglog_commands;
extern const struct command_family key_commands; /* DEL, RENAME, OBJECT and the like */
extern const struct command_family lcs_commands;
extern const struct command_family list_commands;             /* Those that go by index or by value */
extern const struct command_family list_end_commands;         /* Pushes, pops and moves */
extern const struct command_family string_commands;           /* Those that read or write a string whole */
extern const struct command_family substring_commands;        /* APPEND, STRLEN and ranges */
extern const struct command_family zset_commands;             /* Those on single members */
extern const struct command_family zset_combination_commands; /* ZUNION and the like */
extern const struct command_family zset_pop_commands;
extern const struct command_family zset_range_commands;
extern const struct command_family zset_sample_commands; /* ZRANDMEMBER and ZSCAN */
extern const struct command_family bitfield_commands;
extern const struct command_family bitmap_commands;
extern const struct command_family memory_commands;
extern const struct command_family policy_commands;
extern const struct command_family set_algebra_commands; /* Intersections, unions and differences */
extern const struct command_family set_commands;
extern const struct command_family sort_commands;
extern const struct command_family stream_commands;         /* Adding, removing and listing entries */
extern const struct command_family stream_group_commands;   /* XGROUP */
extern const struct command_family stream_info_commands;    /* XINFO */
extern const struct command_family stream_pending_commands; /* XACK, XCLAIM and the like */
extern const struct command_family stream_read_commands;    /* XREAD and XREADGROUP */
