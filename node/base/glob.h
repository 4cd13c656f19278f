/* Redis's glob patterns: *, ?, [a-z], [^a] and backslash escapes. */
#pragma once

#include "node/base/bytes.h"

/* Neither recurses, and at worst each takes time in proportion to the two sizes multiplied.
 * As in Redis, only the empty pattern matches the empty text. */
bool glob_matches(struct bytes pattern, struct bytes text);
bool glob_matches_any_case(struct bytes pattern, struct bytes text);
