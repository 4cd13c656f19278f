/* Redis's glob patterns: *, ?, [a-z], [^a] and backslash escapes. */
#pragma once

#include "node/base/bytes.h"

/* For a pattern from a client, which one command may match against every key. */
enum { GLOB_MAX_PATTERN_BYTES = 1024 };

/* Each reads the pattern and the text once or twice, at a cost per byte of text of one step for every 64
 * bytes between two stars. As in Redis, only the empty pattern matches the empty text. */
bool glob_matches(struct bytes pattern, struct bytes text);
bool glob_matches_any_case(struct bytes pattern, struct bytes text);
/* As KEYS and MATCH judge it: a lone star selects everything, even the empty name. */
bool glob_selects(struct bytes pattern, struct bytes name);
