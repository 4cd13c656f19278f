/* Running a library's source, to learn its functions. */
#pragma once

#include "node/base/logger.h"
#include "node/scripting/interpreter.h"
#include "node/scripting/shebang.h"

/* Owns its texts. */
struct function {
    char *name;
    char *description; /* Or NULL. */
    enum script_flags flags;
    lua_handle callback;
};

struct library_limits {
    size_t max_memory_bytes;
    uint64_t max_cpu_ms;
};

/* Fills an empty buffer with struct function. Returns false after replying with an error. */
bool library_load(struct interpreter *interpreter, struct bytes source, struct library_limits limits,
                  struct logger *logger, struct buffer *functions, struct reply *reply);
void library_unload(struct interpreter *interpreter, struct buffer *functions);
/* Empty if its shebang is wrong. */
struct bytes library_name(struct bytes source);
