/* Redis's glob patterns: *, ?, [a-z], [^a] and backslash escapes. */
#pragma once

#include "node/base/bytes.h"

/* Neither recurses nor takes exponential time, whatever the pattern. */
bool glob_matches(struct bytes pattern, struct bytes text);
bool glob_matches_any_case(struct bytes pattern, struct bytes text);
