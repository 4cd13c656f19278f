/* Commands that see a string as an array of bits. An absent key reads as an empty one. */
#include "node/commands/bitmaps.h"

#include "node/base/integer.h"
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/strings.h"

bool parse_bit_offset(struct call *call, struct bytes text, unsigned step, uint64_t *offset) {
    int64_t steps;
    if (integer_parse(text, &steps) && !__builtin_mul_overflow(steps, step, offset) &&
        *offset / 8 < call->max_string_bytes)
        return true;
    reply_error(call->reply, "ERR bit offset is not an integer or out of range");
    return false;
}

void write_bits(struct call *call, struct key *key, struct bit_range range, uint64_t value,
                enum cause *cause) {
    struct bytes string = string_or_empty(key->entry);
    struct bit_patch patch = bits_patch(string, range, value);
    if (patch.offset + patch.size > string.size ||
        memcmp(string.data + patch.offset, patch.data, patch.size) != 0)
        keyspace_write_range(call->keyspace, key, patch.offset, (struct bytes){patch.data, patch.size},
                             cause_take(cause));
}

static void reply_bit(struct call *call, const struct entry *entry, uint64_t offset) {
    reply_integer(call->reply,
                  (int64_t)bits_read(string_or_empty(entry), (struct bit_range){offset, offset + 1}));
}

static void command_getbit(struct call *call) {
    uint64_t offset;
    struct key key;
    if (parse_bit_offset(call, call->argv[2], 1, &offset) &&
        argument_key(call, VALUE_STRING, FIND_READ, &key))
        reply_bit(call, key.entry, offset);
}

static void command_setbit(struct call *call) {
    uint64_t offset;
    if (!parse_bit_offset(call, call->argv[2], 1, &offset))
        return;
    bool bit = bytes_equal(call->argv[3], BYTES("1"));
    if (!bit && !bytes_equal(call->argv[3], BYTES("0"))) {
        reply_error(call->reply, "ERR bit is not an integer or out of range");
        return;
    }
    struct key key;
    if (!argument_key(call, VALUE_STRING, FIND_WRITE, &key))
        return;
    reply_bit(call, key.entry, offset);
    write_bits(call, &key, (struct bit_range){offset, offset + 1}, bit, &(enum cause){CAUSE_SETBIT});
}

/* A range as a client gives it. Both ends are in it, and a negative one counts from the string's end. */
struct indexes {
    int64_t first, last;
    unsigned unit_bits;
};

static const struct indexes whole_string = {0, -1, 8};

static bool read_unit(struct call *call, size_t index, struct indexes *indexes) {
    if (index >= call->argc)
        return true;
    if (bytes_is_word(call->argv[index], "bit")) {
        indexes->unit_bits = 1;
    } else if (!bytes_is_word(call->argv[index], "byte")) {
        reply_syntax_error(call->reply);
        return false;
    }
    return true;
}

static struct bit_range range_in(struct bytes string, struct indexes indexes) {
    size_t unit_count = string.size * 8 / indexes.unit_bits;
    size_t first = offset_of_index(indexes.first, unit_count);
    size_t end = offset_of_index(indexes.last, unit_count) + 1;
    if (end > unit_count)
        end = unit_count;
    return first < end ? (struct bit_range){first * indexes.unit_bits, end * indexes.unit_bits}
                       : (struct bit_range){0};
}

static void command_bitcount(struct call *call) {
    if (call->argc == 3 || call->argc > 5) {
        reply_syntax_error(call->reply);
        return;
    }
    struct indexes indexes = whole_string;
    if (call->argc > 2 && !(argument_integer(call, 2, &indexes.first) &&
                            argument_integer(call, 3, &indexes.last) && read_unit(call, 4, &indexes)))
        return;
    struct key key;
    if (!argument_key(call, VALUE_STRING, FIND_READ, &key))
        return;
    struct bytes string = string_or_empty(key.entry);
    bool is_backwards = indexes.first < 0 && indexes.first > indexes.last;
    reply_integer(call->reply, is_backwards ? 0 : (int64_t)bits_count(string, range_in(string, indexes)));
}

/* Unless the client has given an end, the zeroes after the string count too. */
static int64_t position_of_bit(const struct entry *entry, struct indexes indexes, bool bit, bool has_end) {
    if (entry == NULL)
        return bit ? -1 : 0;
    struct bit_range range = range_in(entry_string(entry), indexes);
    uint64_t position = bits_find(entry_string(entry), range, bit);
    bool is_found = position < range.end || (!bit && !has_end && range.first < range.end);
    return is_found ? (int64_t)position : -1;
}

static void command_bitpos(struct call *call) {
    int64_t bit;
    if (!argument_integer(call, 2, &bit))
        return;
    struct indexes indexes = whole_string;
    bool has_end = call->argc > 4;
    struct key key;
    if (bit != 0 && bit != 1)
        reply_error(call->reply, "ERR The bit argument must be 1 or 0.");
    else if (call->argc > 6)
        reply_syntax_error(call->reply);
    else if ((call->argc == 3 || argument_integer(call, 3, &indexes.first)) && read_unit(call, 5, &indexes) &&
             (!has_end || argument_integer(call, 4, &indexes.last)) &&
             argument_key(call, VALUE_STRING, FIND_READ, &key))
        reply_integer(call->reply, position_of_bit(key.entry, indexes, bit, has_end));
}

/* The shorter of the two counts as if it went on with zeroes. */
static void combine_into(struct buffer *result, struct bytes operand, enum bit_operation operation) {
    if (operand.size > result->size) {
        size_t extra = operand.size - result->size;
        memset(buffer_extend(result, extra), 0, extra);
    } else if (operation == BITS_AND && operand.size < result->size) {
        memset(result->data + operand.size, 0, result->size - operand.size);
    }
    bits_combine(result->data, operand, operation);
}

static bool combine_sources(struct call *call, enum bit_operation operation, struct buffer *result) {
    for (size_t i = 3; i < call->argc; i++) {
        const struct entry *entry = keyspace_find(call->keyspace, call->argv[i], FIND_READ).entry;
        if (!check_type(call, entry, VALUE_STRING))
            return false;
        if (i == 3)
            buffer_append(result, string_or_empty(entry));
        else
            combine_into(result, string_or_empty(entry), operation);
    }
    return true;
}

static void store_string(struct call *call, struct bytes name, struct bytes value) {
    struct key target = keyspace_find(call->keyspace, name, FIND_WRITE);
    if (value.size > 0)
        keyspace_set_string(call->keyspace, &target, value, DEADLINE_NONE, CAUSE_SET);
    else
        keyspace_clear_target(call->keyspace, &target, true);
    reply_integer(call->reply, (int64_t)value.size);
}

static bool parse_operation(struct bytes word, enum bit_operation *operation) {
    static const char *const names[] = {[BITS_AND] = "and", [BITS_OR] = "or", [BITS_XOR] = "xor"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (bytes_is_word(word, names[i])) {
            *operation = (enum bit_operation)i;
            return true;
        }
    }
    return false;
}

static void command_bitop(struct call *call) {
    bool inverts = bytes_is_word(call->argv[1], "not");
    enum bit_operation operation = BITS_OR;
    struct buffer result = {0};
    if (!inverts && !parse_operation(call->argv[1], &operation)) {
        reply_syntax_error(call->reply);
    } else if (inverts && call->argc != 4) {
        reply_error(call->reply, "ERR BITOP NOT must be called with a single source key.");
    } else if (combine_sources(call, operation, &result)) {
        if (inverts)
            bits_invert(result.data, result.size);
        store_string(call, call->argv[2], buffer_bytes(&result));
    }
    buffer_release(&result);
}

static const struct command commands[] = {
    {"getbit", command_getbit, 3, COMMAND_READONLY | COMMAND_FAST, CLASS_BITMAP, ONE_KEY, "key offset",
     "Reads one bit of a string."},
    {"setbit", command_setbit, 4, COMMAND_WRITE | COMMAND_DENYOOM | COMMAND_BRIEF, CLASS_BITMAP, ONE_KEY,
     "key offset 0|1", "Writes one bit of a string, and tells what it was."},
    {"bitcount", command_bitcount, -2, COMMAND_READONLY, CLASS_BITMAP, ONE_KEY, "key [first last [BYTE|BIT]]",
     "Counts the ones among the bits of a string."},
    {"bitpos", command_bitpos, -3, COMMAND_READONLY, CLASS_BITMAP, ONE_KEY,
     "key 0|1 [first [last [BYTE|BIT]]]", "Tells where a bit first occurs in a string."},
    {"bitop",
     command_bitop,
     -4,
     COMMAND_WRITE | COMMAND_DENYOOM,
     CLASS_BITMAP,
     {2, -1, 1, 0},
     "AND|OR|XOR|NOT target key [key ...]",
     "Combines strings bit by bit, and stores the result."},
};

const struct command_family bitmap_commands = COMMAND_FAMILY("bitmap", commands);
