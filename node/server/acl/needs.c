#include "node/server/acl/needs.h"

static const struct {
    struct needs needs;
    const char *names; /* Each between spaces. */
} exceptions[] = {
    {{0, 0, EXTRA_NONE},
     " exists type touch watch strlen llen scard sismember hlen hexists hstrlen zcard xlen"
     " memory|usage object|encoding object|freq object|idletime object|refcount "},
    {{ACCESS_WRITE, ACCESS_WRITE, EXTRA_NONE},
     " setex psetex setnx mset msetnx append setrange del unlink restore expire pexpire expireat pexpireat"
     " persist lpush rpush lpushx rpushx lset ltrim linsert lrem sadd srem hset hmset hsetnx hsetex hdel"
     " hexpire hpexpire hexpireat hpexpireat hpersist zrem zremrangebyrank zremrangebyscore zremrangebylex"
     " pfadd xadd xdel xtrim xack xsetid xgroup|create xgroup|setid xgroup|destroy"
     " xgroup|createconsumer xgroup|delconsumer "},
    {{ACCESS_WRITE, ACCESS_READ, EXTRA_NONE},
     " sinterstore sunionstore sdiffstore zinterstore zunionstore zdiffstore zrangestore bitop "},
    {{ACCESS_BOTH, ACCESS_READ, EXTRA_NONE}, " pfmerge "},
    {{ACCESS_READ, ACCESS_WRITE, EXTRA_NONE}, " copy "},
    {{ACCESS_BOTH, ACCESS_WRITE, EXTRA_NONE}, " rename renamenx smove lmove blmove rpoplpush brpoplpush "},
    {{ACCESS_WRITE, 0, EXTRA_READS_WITH_GET}, " set "},
    {{ACCESS_WRITE, 0, EXTRA_READS_WITH_INCR}, " zadd "},
    {{ACCESS_READ, 0, EXTRA_WRITES_WITH_SET}, " bitfield "},
    {{ACCESS_READ, ACCESS_WRITE, EXTRA_SORT_OPTIONS}, " sort sort_ro "},
    {{0, 0, EXTRA_ONE_CHANNEL}, " publish spublish "},
    {{0, 0, EXTRA_CHANNELS}, " subscribe ssubscribe "},
    {{0, 0, EXTRA_CHANNEL_PATTERNS}, " psubscribe "},
};

static struct needs needs_of(const struct command *command) {
    enum key_access access = command->flags & COMMAND_READONLY ? ACCESS_READ : ACCESS_BOTH;
    struct needs needs = {access, access,
                          command->flags & COMMAND_KEYS_IN_OPTIONS ? EXTRA_ANY_KEY : EXTRA_NONE};
    struct buffer word = {0};
    buffer_printf(&word, " %s ", command->name);
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        if (strstr(exceptions[i].names, word.data) != NULL)
            needs = exceptions[i].needs;
    buffer_release(&word);
    return needs;
}

void needs_fill(struct needs needs[MAX_COMMANDS], const struct command_table *table) {
    for (size_t i = 0; i < command_table_count(table); i++)
        needs[i] = needs_of(command_table_at(table, i));
}
