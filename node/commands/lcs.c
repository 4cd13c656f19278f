/* LCS: what two strings have in common. */
#include "node/commands/arguments.h"
#include "node/commands/families.h"
#include "node/commands/strings.h"
#include "node/commands/subsequence.h"

struct lcs_options {
    bool wants_length, wants_runs, wants_run_sizes;
    int64_t min_run_size;
};

static bool read_options(struct call *call, struct lcs_options *options) {
    for (size_t i = 3; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        if (bytes_is_word(word, "len")) {
            options->wants_length = true;
        } else if (bytes_is_word(word, "idx")) {
            options->wants_runs = true;
        } else if (bytes_is_word(word, "withmatchlen")) {
            options->wants_run_sizes = true;
        } else if (bytes_is_word(word, "minmatchlen") && i + 1 < call->argc) {
            if (!argument_integer(call, ++i, &options->min_run_size))
                return false;
        } else {
            reply_syntax_error(call->reply);
            return false;
        }
    }
    if (options->wants_length && options->wants_runs) {
        reply_error(call->reply, "ERR If you want both the length and indexes, please just use IDX.");
        return false;
    }
    return true;
}

static bool read_strings(struct call *call, struct bytes strings[2]) {
    const struct entry *entries[] = {keyspace_find(call->keyspace, call->argv[1], FIND_READ).entry,
                                     keyspace_find(call->keyspace, call->argv[2], FIND_READ).entry};
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (entries[i] != NULL && entries[i]->type != VALUE_STRING) {
            reply_error(call->reply, "ERR The specified keys must contain string values");
            return false;
        }
        strings[i] = string_or_empty(entries[i]);
    }
    return true;
}

/* Redis's limit is on a table of four bytes a cell. Ours is smaller, but the limit bounds the time too. */
static bool check_sizes(struct call *call, const struct bytes strings[2]) {
    if ((strings[0].size + 1) * (strings[1].size + 1) * 4 <= call->max_string_bytes)
        return true;
    reply_error(call->reply, "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
    return false;
}

static void reply_range(struct reply *reply, size_t offset, size_t size) {
    reply_array(reply, 2);
    reply_integer(reply, (int64_t)offset);
    reply_integer(reply, (int64_t)(offset + size - 1));
}

static void reply_runs(struct reply *reply, const struct buffer *runs, const struct lcs_options *options) {
    size_t mark = reply_mark(reply), shown = 0;
    for (size_t i = 0; i < BUFFER_COUNT(runs, struct common_run); i++) {
        struct common_run run = BUFFER_ITEMS(runs, struct common_run)[i];
        if ((int64_t)run.size < options->min_run_size)
            continue;
        reply_array(reply, options->wants_run_sizes ? 3 : 2);
        reply_range(reply, run.a_offset, run.size);
        reply_range(reply, run.b_offset, run.size);
        if (options->wants_run_sizes)
            reply_integer(reply, (int64_t)run.size);
        shown++;
    }
    reply_array_at(reply, mark, shown);
}

static void reply_subsequence(struct reply *reply, const struct buffer *runs, struct bytes a) {
    struct buffer text = {0};
    for (size_t i = BUFFER_COUNT(runs, struct common_run); i-- > 0;) {
        struct common_run run = BUFFER_ITEMS(runs, struct common_run)[i];
        buffer_append(&text, (struct bytes){a.data + run.a_offset, run.size});
    }
    reply_bulk(reply, buffer_bytes(&text));
    buffer_release(&text);
}

static void command_lcs(struct call *call) {
    struct bytes strings[2];
    struct lcs_options options = {0};
    if (!read_strings(call, strings) || !read_options(call, &options) || !check_sizes(call, strings))
        return;
    struct buffer runs = {0};
    int64_t length = (int64_t)subsequence_find(strings[0], strings[1], &runs);
    if (options.wants_runs) {
        reply_map(call->reply, 2);
        reply_text(call->reply, "matches");
        reply_runs(call->reply, &runs, &options);
        reply_text(call->reply, "len");
        reply_integer(call->reply, length);
    } else if (options.wants_length) {
        reply_integer(call->reply, length);
    } else {
        reply_subsequence(call->reply, &runs, strings[0]);
    }
    buffer_release(&runs);
}

static const struct command commands[] = {
    {"lcs", command_lcs, -3, COMMAND_READONLY, CLASS_STRING, TWO_KEYS,
     "key key [LEN] [IDX] [MINMATCHLEN size] [WITHMATCHLEN]",
     "Finds the most bytes that two strings share in the same order."},
};

const struct command_family lcs_commands = COMMAND_FAMILY("string", commands);
