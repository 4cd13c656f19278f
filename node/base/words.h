/* The words of an inline command or a configuration line, with Redis's quotes and escapes. */
#pragma once

#include "node/base/buffer.h"

enum word_status { WORD_FOUND, WORD_NONE_LEFT, WORD_UNBALANCED_QUOTES };

/* Takes the next word off the front of line. Writes it, unquoted, to room, which holds at least line->size
 * bytes, and points word at it. */
enum word_status words_next(struct bytes *line, char *room, struct bytes *word);
/* Appends word in printable ASCII, quoted if need be, so that words_next reads it back. */
void words_quote(struct buffer *out, struct bytes word);
void words_quote_always(struct buffer *out, struct bytes word);
