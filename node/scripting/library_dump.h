/* The payload of FUNCTION DUMP: a mark, each source after its size in decimal and a line end, and the digest
 * of all that. */
#pragma once

#include "node/store/libraries.h"

/* The caller releases the result. */
struct buffer library_dump_write(const struct libraries *libraries);
/* Adds a struct bytes, which borrows from the dump, for each source. Returns false if it is damaged. */
bool library_dump_read(struct bytes dump, struct buffer *sources);
