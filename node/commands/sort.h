#pragma once

#include "node/base/bytes.h"

/* The index of the key that a SORT would store to, or 0. Its arguments need not be valid. */
size_t sort_target_index(const struct bytes *argv, size_t argc);
