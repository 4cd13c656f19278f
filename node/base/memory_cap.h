/* How much memory this process may have. */
#pragma once

#include <stddef.h>

/* The machine's memory, or the limit of the process's control group or of one above it, whichever is least.
 * The root goes before /proc and /sys, and is empty except in a test. */
size_t memory_cap_bytes(const char *root);
