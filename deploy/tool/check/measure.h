/* The figures of a verdict. */
#pragma once

#include "deploy/tool/check/verdict.h"

/* Sets up the slices of an empty verdict, and measures all that needs no grouping by key. */
void measure(const struct history *history, struct verdict *verdict);
void measure_expiry_lag(struct verdict *verdict, int64_t at_us, int64_t lag_us);
