/* Taking an input apart. */
#pragma once

#include "node/base/bytes.h"

/* An input may be a row of parts, each a letter and a body, with "\n@@" between them. Since no size is
 * stated, a mutation can lengthen one part and leave the others whole. */
struct part {
    char letter;
    struct bytes body;
};

/* Returns false at the end. */
bool input_take_part(struct bytes *input, struct part *part);
/* Takes all up to the mark, or the end, and drops the mark. */
struct bytes input_take_until(struct bytes *input, struct bytes mark);
/* Fills the room, with zeroes if the input runs out. */
void input_take(struct bytes *input, void *room, size_t size);

/* A copy with nothing after it, so that a sanitizer sees any step past its end. */
struct bytes exact_copy(struct bytes bytes);
void exact_release(struct bytes copy);
