/* Which arguments of a call are keys, as far as its command's row says. */
#pragma once

#include "node/commands/command.h"

/* Indexes in argv, from first up to end. */
struct key_span {
    size_t first, end, step;
};

/* Each is empty if the command has no such keys. */
struct key_spans {
    struct key_span fixed;
    /* Those after a count, or after STREAMS. Also empty if that is malformed, since the command then fails
     * before it touches any. */
    struct key_span movable;
};

/* The number of arguments suits the command. */
struct key_spans key_spans_of(const struct command *command, const struct bytes *argv, size_t argc);

static inline bool command_has_movable_keys(const struct command *command) {
    return command->keys.counted_at != 0 || (command->flags & COMMAND_STREAM_KEYS);
}

static inline bool command_names_keys(const struct command *command) {
    return command->keys.first != 0 || command_has_movable_keys(command);
}
