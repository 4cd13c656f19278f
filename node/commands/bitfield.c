/* BITFIELD: integers of any width at any offset in a string. */
#include "node/base/integer.h"
#include "node/commands/arguments.h"
#include "node/commands/bitmaps.h"
#include "node/commands/families.h"
#include "node/commands/strings.h"

enum action { ACTION_GET, ACTION_SET, ACTION_INCRBY };
enum overflow { OVERFLOW_WRAP, OVERFLOW_SAT, OVERFLOW_FAIL };

struct step {
    enum action action;
    enum overflow overflow;
    bool is_signed;
    unsigned width;
    uint64_t offset;
    int64_t operand;
};

struct plan {
    struct buffer steps;
    size_t needed_bytes; /* The length that its writes need; 0 if it only reads. */
};

static bool read_overflow(struct call *call, struct bytes word, enum overflow *overflow) {
    if (bytes_is_word(word, "wrap")) {
        *overflow = OVERFLOW_WRAP;
    } else if (bytes_is_word(word, "sat")) {
        *overflow = OVERFLOW_SAT;
    } else if (bytes_is_word(word, "fail")) {
        *overflow = OVERFLOW_FAIL;
    } else {
        reply_error(call->reply, "ERR Invalid OVERFLOW type specified");
        return false;
    }
    return true;
}

static bool take_prefix(struct bytes *text, char prefix) {
    if (text->size == 0 || text->data[0] != prefix)
        return false;
    *text = (struct bytes){text->data + 1, text->size - 1};
    return true;
}

static bool read_field(struct call *call, struct bytes type, struct bytes offset, struct step *step) {
    int64_t width;
    step->is_signed = take_prefix(&type, 'i');
    if (!(step->is_signed || take_prefix(&type, 'u')) || !integer_parse(type, &width) || width < 1 ||
        width > BITS_MAX_WIDTH - !step->is_signed) {
        reply_error(call->reply, "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not "
                                 "supported but i64 is.");
        return false;
    }
    step->width = (unsigned)width;
    unsigned unit_bits = take_prefix(&offset, '#') ? step->width : 1;
    return parse_bit_offset(call, offset, unit_bits, &step->offset);
}

/* Returns how many arguments the step has, or 0 after an error. */
static size_t read_step(struct call *call, size_t index, struct step *step) {
    const struct bytes *words = call->argv + index;
    size_t left = call->argc - index;
    if (left >= 3 && bytes_is_word(words[0], "get")) {
        step->action = ACTION_GET;
        return read_field(call, words[1], words[2], step) ? 3 : 0;
    }
    step->action = bytes_is_word(words[0], "set") ? ACTION_SET : ACTION_INCRBY;
    if (left >= 4 && (step->action == ACTION_SET || bytes_is_word(words[0], "incrby")))
        return read_field(call, words[1], words[2], step) && argument_integer(call, index + 3, &step->operand)
                   ? 4
                   : 0;
    reply_syntax_error(call->reply);
    return 0;
}

static bool read_plan(struct call *call, struct plan *plan) {
    struct step step = {.overflow = OVERFLOW_WRAP};
    for (size_t i = 2; i < call->argc;) {
        if (i + 1 < call->argc && bytes_is_word(call->argv[i], "overflow")) {
            if (!read_overflow(call, call->argv[i + 1], &step.overflow))
                return false;
            i += 2;
            continue;
        }
        size_t word_count = read_step(call, i, &step);
        if (word_count == 0)
            return false;
        i += word_count;
        *BUFFER_PUSH(&plan->steps, struct step) = step;
        size_t end_bytes = (step.offset + step.width + 7) / 8;
        if (step.action != ACTION_GET && end_bytes > plan->needed_bytes)
            plan->needed_bytes = end_bytes;
    }
    return true;
}

/* The number that the low bits stand for in the step's type. */
static int64_t wrapped(const struct step *step, uint64_t bits) {
    unsigned spare = BITS_MAX_WIDTH - step->width;
    return step->is_signed ? (int64_t)(bits << spare) >> spare : (int64_t)(bits << spare >> spare);
}

/* Returns false if the result does not fit and the step is to fail. */
static bool compute(const struct step *step, int64_t old_value, int64_t *value) {
    __int128 max = ((__int128)1 << (step->width - step->is_signed)) - 1;
    __int128 min = step->is_signed ? -max - 1 : 0;
    __int128 exact = step->operand;
    if (step->action == ACTION_INCRBY)
        exact += old_value;
    else if (!step->is_signed)
        exact = (uint64_t)step->operand; /* So a negative one is too large, as in Redis. */
    bool fits = exact >= min && exact <= max;
    if (fits || step->overflow == OVERFLOW_WRAP)
        *value = wrapped(step, (uint64_t)exact);
    else
        *value = (int64_t)(exact > max ? max : min);
    return fits || step->overflow != OVERFLOW_FAIL;
}

/* Returns whether it was a write that did not fail. */
static bool run_step(struct call *call, struct key *key, const struct step *step, enum cause *cause) {
    struct bit_range range = {step->offset, step->offset + step->width};
    int64_t old_value = wrapped(step, bits_read(string_or_empty(key->entry), range));
    int64_t value;
    if (step->action == ACTION_GET) {
        reply_integer(call->reply, old_value);
        return false;
    }
    if (!compute(step, old_value, &value)) {
        reply_null(call->reply);
        return false;
    }
    write_bits(call, key, range, (uint64_t)value, cause);
    reply_integer(call->reply, step->action == ACTION_SET ? old_value : value);
    return true;
}

static void run_plan(struct call *call, const struct plan *plan) {
    bool writes = plan->needed_bytes > 0;
    if (writes && !(call->command->flags & COMMAND_WRITE)) {
        reply_error(call->reply, "ERR BITFIELD_RO only supports the GET subcommand");
        return;
    }
    if (plan->needed_bytes > MAX_STRING_BYTES) {
        reply_string_too_long(call->reply);
        return;
    }
    struct key key;
    if (!argument_key(call, VALUE_STRING, writes ? FIND_WRITE : FIND_READ, &key))
        return;
    enum cause cause = CAUSE_SETBIT;
    bool has_written = false;
    size_t count = BUFFER_COUNT(&plan->steps, struct step);
    reply_array(call->reply, count);
    for (size_t i = 0; i < count; i++)
        has_written |= run_step(call, &key, BUFFER_ITEMS(&plan->steps, struct step) + i, &cause);
    /* Even a write that fails lengthens the string. */
    if (string_or_empty(key.entry).size < plan->needed_bytes)
        keyspace_write_range(call->keyspace, &key, plan->needed_bytes - 1, BYTES("\0"),
                             has_written ? cause : CAUSE_NONE);
}

static void command_bitfield(struct call *call) {
    struct plan plan = {0};
    if (read_plan(call, &plan))
        run_plan(call, &plan);
    buffer_release(&plan.steps);
}

static const struct command commands[] = {
    {"bitfield", command_bitfield, -2, COMMAND_WRITE | COMMAND_DENYOOM, CLASS_BITMAP, ONE_KEY,
     "key [GET type offset|SET type offset value|INCRBY type offset increment|OVERFLOW WRAP|SAT|FAIL ...]",
     "Reads, writes and adds to integers that are packed in a string."},
    {"bitfield_ro", command_bitfield, -2, COMMAND_READONLY | COMMAND_FAST, CLASS_BITMAP, ONE_KEY,
     "key [GET type offset ...]", "Reads integers that are packed in a string."},
};

const struct command_family bitfield_commands = COMMAND_FAMILY("bitmap", commands);
