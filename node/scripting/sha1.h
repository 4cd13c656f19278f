/* The SHA-1 by which clients name a script. */
#pragma once

#include "node/base/bytes.h"

enum { SHA1_TEXT_BYTES = 40 };

struct sha1 {
    char text[SHA1_TEXT_BYTES + 1]; /* In lower-case hexadecimal. */
};

struct sha1 sha1_of(struct bytes bytes);
