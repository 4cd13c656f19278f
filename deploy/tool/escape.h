/* Text from a server or a user stays text wherever it is shown. */
#pragma once

#include "node/base/buffer.h"

/* Each appends, and leaves a NUL after the end. All of them write \xNN for a byte that is not printable
 * ASCII. */
void escape_terminal(struct buffer *out, struct bytes text);
void escape_html(struct buffer *out, struct bytes text);
void escape_json(struct buffer *out, struct bytes text); /* Adds the quotes. */
