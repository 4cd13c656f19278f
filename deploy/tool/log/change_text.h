/* Changes as lines of printable ASCII. */
#pragma once

#include "node/base/buffer.h"

/* Appends a line for each change. Returns what is wrong with the payload, or NULL. */
const char *change_text_append(struct buffer *text, struct bytes payload);
