/* Writes JSON. Each value is written with a comma after it, and closing a list or an object takes back the
 * last one. A name is NULL for an element of a list, and for the outermost value. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

void json_open(struct buffer *out, const char *name, char bracket);
void json_close(struct buffer *out, char bracket);
/* After the outermost value: ends the line. */
void json_finish(struct buffer *out);

void json_text(struct buffer *out, const char *name, const char *text);
void json_count(struct buffer *out, const char *name, uint64_t count);
void json_integer(struct buffer *out, const char *name, int64_t value);
void json_flag(struct buffer *out, const char *name, bool value);
void json_null(struct buffer *out, const char *name);
