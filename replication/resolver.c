#include "replication/resolver.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "replication/allocate.h"
#include "replication/machine.h"

struct lookup {
    int socket;
    char port[8];
    char host[NI_MAXHOST];
};

static void *look_up(void *context) {
    struct lookup *lookup = context;
    struct resolution resolution;
    memset(&resolution, 0, sizeof resolution);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found = NULL;
    int error = getaddrinfo(lookup->host, lookup->port, &hints, &found);
    if (error != 0) {
        snprintf(resolution.problem, sizeof resolution.problem, "%s",
                 error == EAI_SYSTEM ? strerror(errno) : gai_strerror(error));
    } else {
        for (struct addrinfo *each = found; each != NULL && resolution.address_count < RESOLVER_MAX_ADDRESSES;
             each = each->ai_next) {
            struct resolved_address *address = &resolution.addresses[resolution.address_count++];
            memcpy(&address->storage, each->ai_addr, each->ai_addrlen);
            address->size = each->ai_addrlen;
        }
        freeaddrinfo(found);
    }
    send(lookup->socket, &resolution, sizeof resolution, MSG_NOSIGNAL);
    close(lookup->socket);
    free(lookup);
    return NULL;
}

int resolver_start(const char *host, uint16_t port) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    struct lookup *lookup = allocate_zeroed(sizeof *lookup);
    lookup->socket = ends[1];
    snprintf(lookup->port, sizeof lookup->port, "%u", port);
    snprintf(lookup->host, sizeof lookup->host, "%s", host);
    pthread_t thread;
    int error = machine_start_thread(&thread, "lapse-resolve", look_up, lookup);
    if (error != 0) {
        close(ends[0]);
        close(ends[1]);
        free(lookup);
        errno = error;
        return -1;
    }
    pthread_detach(thread);
    return ends[0];
}

void resolver_read(int socket, struct resolution *resolution) {
    if (recv(socket, resolution, sizeof *resolution, MSG_DONTWAIT) != (ssize_t)sizeof *resolution)
        *resolution = (struct resolution){.problem = "the lookup gave no answer"};
}
