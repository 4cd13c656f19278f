#include "node/commands/scan.h"

#include "node/commands/arguments.h"

enum { DEFAULT_COUNT = 10 };

static bool parse_cursor(struct bytes text, uint64_t *cursor) {
    *cursor = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');
        if (digit > 9 || __builtin_mul_overflow(*cursor, 10, cursor) ||
            __builtin_add_overflow(*cursor, digit, cursor))
            return false;
    }
    return text.size > 0;
}

static bool read_count(struct call *call, size_t index, struct scan *scan) {
    int64_t count;
    if (!argument_integer(call, index, &count))
        return false;
    if (count < 1) {
        reply_syntax_error(call->reply);
        return false;
    }
    scan->count = (size_t)count;
    return true;
}

static bool read_ttl_filter(struct call *call, size_t index, struct scan *scan) {
    scan->omits_untimed = bytes_is_word(call->argv[index], "yes");
    scan->omits_timed = bytes_is_word(call->argv[index], "no");
    if (!scan->omits_untimed && !scan->omits_timed) {
        reply_error(call->reply, "ERR TTL takes YES or NO");
        return false;
    }
    return true;
}

static bool read_options(struct call *call, size_t first, enum scan_extras extras, struct scan *scan) {
    for (size_t i = first; i < call->argc; i += 2) {
        struct bytes word = call->argv[i];
        bool has_value = i + 1 < call->argc;
        if (has_value && bytes_is_word(word, "count")) {
            if (!read_count(call, i + 1, scan))
                return false;
        } else if (has_value && bytes_is_word(word, "match")) {
            if (!argument_is_pattern(call, i + 1))
                return false;
            scan->pattern = call->argv[i + 1];
        } else if (has_value && (extras & SCAN_TAKES_TYPE) && bytes_is_word(word, "type")) {
            scan->has_type = true;
            scan->type = call->argv[i + 1];
        } else if (has_value && (extras & SCAN_TAKES_TTL) && bytes_is_word(word, "ttl")) {
            if (!read_ttl_filter(call, i + 1, scan))
                return false;
        } else if (((extras & SCAN_TAKES_NOVALUES) && bytes_is_word(word, "novalues")) ||
                   ((extras & SCAN_TAKES_NOSCORES) && bytes_is_word(word, "noscores"))) {
            scan->omits_values = true;
            i--; /* It has no argument. */
        } else if (bytes_is_word(word, "novalues")) {
            reply_error(call->reply, "ERR NOVALUES option can only be used in HSCAN");
            return false;
        } else {
            reply_syntax_error(call->reply);
            return false;
        }
    }
    return true;
}

static bool read_cursor(struct call *call, size_t index, struct scan *scan) {
    uint64_t cursor;
    if (!parse_cursor(call->argv[index], &cursor)) {
        reply_error(call->reply, "ERR invalid cursor");
        return false;
    }
    *scan = (struct scan){.cursor = (uint32_t)cursor,
                          .is_past_end = cursor > UINT32_MAX,
                          .count = DEFAULT_COUNT,
                          .pattern = BYTES("*")};
    return true;
}

bool scan_begin(struct call *call, size_t index, enum scan_extras extras, struct scan *scan) {
    return read_cursor(call, index, scan) && read_options(call, index + 1, extras, scan);
}

bool scan_begin_in(struct call *call, enum value_type type, struct scan *scan, const struct entry **entry) {
    static const enum scan_extras extras[VALUE_TYPE_COUNT] = {
        [VALUE_HASH] = SCAN_TAKES_NOVALUES, [VALUE_ZSET] = SCAN_TAKES_NOSCORES};
    struct key key;
    if (!read_cursor(call, 2, scan) || !argument_key(call, type, FIND_READ, &key))
        return false;
    *entry = key.entry;
    /* As in Redis, the options of a scan of nothing are not checked. */
    return key.entry == NULL || read_options(call, 3, extras[type], scan);
}

void scan_add(struct scan *scan, struct bytes element) {
    buffer_append_sized(&scan->found, element);
    scan->found_count++;
}

void scan_finish(struct scan *scan, uint32_t next_cursor, struct reply *reply) {
    reply_array(reply, 2);
    reply_decimal(reply, next_cursor);
    reply_array(reply, scan->found_count);
    for (size_t at = 0; at < scan->found.size;)
        reply_bulk(reply, buffer_next_sized(&scan->found, &at));
    buffer_release(&scan->found);
}
