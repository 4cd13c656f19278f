#pragma once

#include <stdbool.h>

#include "node/base/macros.h"

/* Writes one line to standard error. Returns false, so that a failing step can end with it. */
PRINTF_LIKE(1) bool complain(const char *format, ...);
