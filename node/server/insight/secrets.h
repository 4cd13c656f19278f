/* Which arguments must not be shown to others. */
#pragma once

#include "node/commands/command.h"

/* The call's argument, or "(redacted)". The call need not be well formed. */
struct bytes shown_argument(const struct call *call, size_t index);
