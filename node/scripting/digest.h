/* The SHA-1 by which clients name a script. */
#pragma once

#include "node/base/bytes.h"

enum { DIGEST_SIZE = 40 };

struct digest {
    char text[DIGEST_SIZE + 1]; /* In lower-case hexadecimal. */
};

struct digest digest_of(struct bytes bytes);
