/* The heap. Running out of memory stops the node. Blocks are released with free(). */
#pragma once

#include <stddef.h>

/* Returns what a library has just allocated, unless that is NULL. */
void *allocated(void *block);
void *allocate_zeroed(size_t size);
