/* The first line of a script or a library, such as "#!lua flags=no-writes". */
#pragma once

#include "node/resp/reply.h"

enum script_flags {
    SCRIPT_NO_WRITES = 1 << 0,
    SCRIPT_ALLOW_OOM = 1 << 1,
    SCRIPT_ALLOW_STALE = 1 << 2,
    SCRIPT_NO_CLUSTER = 1 << 3,
    SCRIPT_ALLOW_CROSS_SLOT_KEYS = 1 << 4,
    SCRIPT_UNDECLARED = 1 << 5, /* It has no shebang, so whether it writes shows only as it runs. */
};

/* By bit, up to a NULL. */
extern const char *const script_flag_names[];
/* 0 if there is none of that name. */
enum script_flags script_flag_named(struct bytes name);

/* What follows any shebang. It starts with that line's end, so that line numbers stay right. */
struct bytes shebang_skip(struct bytes source);

/* Both return false after replying with an error. */
bool shebang_of_script(struct bytes source, enum script_flags *flags, struct reply *reply);
bool shebang_of_library(struct bytes source, struct bytes *name, struct reply *reply);
