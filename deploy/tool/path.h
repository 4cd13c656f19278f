#pragma once

#include <limits.h>
#include <stdbool.h>

#include "node/base/macros.h"

struct path {
    char text[PATH_MAX];
};

/* Makes the folder, and any above it, unless it exists. Gives its absolute name, or complains. */
bool path_make_folder(const char *name, struct path *absolute);
/* The folder that this program is in, whatever links it was called through. Or complains. */
bool path_find_own_folder(struct path *folder);
/* Extends a result of the above, which leave room for a few short names. */
PRINTF_LIKE(1) struct path path_format(const char *format, ...);
