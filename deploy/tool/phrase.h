/* A short text that is passed by value, and so needs no owner. */
#pragma once

#include "node/base/macros.h"

/* As a result, its text lasts until the end of the expression that made it. */
struct phrase {
    char text[256];
};

/* Cuts off what does not fit. */
PRINTF_LIKE(1) struct phrase phrase_of(const char *format, ...);
