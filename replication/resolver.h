/* Looks up a host name as every other program on the machine does, on a thread that ends with the lookup.
 * The answer comes over a socket, so nothing is shared, and closing the socket abandons the lookup. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>

enum { RESOLVER_MAX_ADDRESSES = 16 };

struct resolution {
    char problem[128]; /* If there is no address. */
    size_t address_count;
    struct resolved_address {
        struct sockaddr_storage storage;
        socklen_t size;
    } addresses[RESOLVER_MAX_ADDRESSES];
};

/* Returns a socket, the caller's to close, that turns readable with the answer. Or -1, and sets errno. */
int resolver_start(const char *host, uint16_t port);
void resolver_read(int socket, struct resolution *resolution);
