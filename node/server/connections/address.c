#include "node/server/connections/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/un.h>

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_un local;
};

static void describe(const union address *address, char text[ADDRESS_TEXT_BYTES]) {
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET6)
        snprintf(text, ADDRESS_TEXT_BYTES, "[%s]:%u",
                 inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host),
                 ntohs(address->v6.sin6_port));
    else
        snprintf(text, ADDRESS_TEXT_BYTES, "%s:%u",
                 inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host), ntohs(address->v4.sin_port));
}

bool address_describe_ends(int socket, char remote[ADDRESS_TEXT_BYTES], char local[ADDRESS_TEXT_BYTES]) {
    /* Both stay all zeroes if the client has gone already. */
    union address far = {.local = {0}};
    union address near = {.local = {0}};
    getpeername(socket, &far.any, &(socklen_t){sizeof far});
    getsockname(socket, &near.any, &(socklen_t){sizeof near});
    if (near.any.sa_family == AF_UNIX) {
        snprintf(local, ADDRESS_TEXT_BYTES, "%.*s:0", ADDRESS_TEXT_BYTES - (int)sizeof ":0",
                 near.local.sun_path);
        memcpy(remote, local, ADDRESS_TEXT_BYTES);
        return true;
    }
    describe(&far, remote);
    describe(&near, local);
    if (far.any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&far.v6.sin6_addr);
    return ntohl(far.v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}
