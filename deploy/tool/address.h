#pragma once

#include "node/base/bytes.h"

enum { MAX_PORT = 65535, MAX_HOST_BYTES = 253 };

/* Made only of letters, digits and the punctuation of host names, so it is safe to show anywhere. */
struct address {
    char host[MAX_HOST_BYTES + 1], port[sizeof "65535"];
    char text[MAX_HOST_BYTES + sizeof "[]:65535"];
};

bool address_make(struct address *address, struct bytes host, struct bytes port);
/* Reads HOST:PORT or [IPV6]:PORT, or complains. */
bool address_take_argument(struct address *address, const char *text);
bool address_equal(const struct address *a, const struct address *b);
