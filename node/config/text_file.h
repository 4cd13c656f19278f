/* Small text files, read and replaced whole. A function that fails returns false and sets errno. */
#pragma once

#include "node/base/buffer.h"

#define MAX_TEXT_FILE_BYTES (16 * MEGABYTE)

/* Its three parts are adjacent, and together they are the line as it was saved. */
struct text_line {
    struct bytes byte_order_mark, content, ending;
};

bool text_file_read(const char *path, struct buffer *text);
/* A crash leaves the old text or the new, and success means that the new is on the disk. Follows a symbolic
 * link and keeps the file's mode. A file that did not exist is for its owner alone. */
bool text_file_replace(const char *path, struct bytes text);

/* Takes a line off the front of text, which is not empty. It may end in LF, CRLF, CR or nothing. */
struct text_line text_take_line(struct bytes *text);

/* What the path means from the working directory. The caller owns the result. */
char *absolute_path(struct bytes path);
