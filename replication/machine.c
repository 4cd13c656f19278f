#include "replication/machine.h"

#include <netdb.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static uint64_t read_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t machine_steady_us(void) {
    return read_us(CLOCK_BOOTTIME);
}

uint64_t machine_unix_us(void) {
    return read_us(CLOCK_REALTIME);
}

struct id machine_random_id(void) {
    struct id id;
    if (getentropy(id.bytes, sizeof id.bytes) != 0)
        abort();
    return id;
}

struct boot_id machine_boot_id(void) {
    struct boot_id id = {0};
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file == NULL)
        return id;
    if (fscanf(file, "%39s", id.text) != 1)
        id = (struct boot_id){0};
    fclose(file);
    return id;
}

static struct address host_of(const struct sockaddr_storage *end, socklen_t size) {
    struct address address = {.host = "?"}; /* Stays if the connection has gone already. */
    getnameinfo((const struct sockaddr *)end, size, address.host, sizeof address.host, NULL, 0,
                NI_NUMERICHOST);
    return address;
}

struct address machine_far_address(int socket) {
    struct sockaddr_storage end = {0};
    socklen_t size = sizeof end;
    getpeername(socket, (struct sockaddr *)&end, &size);
    return host_of(&end, size);
}

struct address machine_near_address(int socket) {
    struct sockaddr_storage end = {0};
    socklen_t size = sizeof end;
    getsockname(socket, (struct sockaddr *)&end, &size);
    return host_of(&end, size);
}

int machine_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error == 0)
        pthread_setname_np(*thread, name);
    return error;
}

struct timeval timeval_of_ms(unsigned duration_ms) {
    return (struct timeval){.tv_sec = duration_ms / 1000,
                            .tv_usec = (suseconds_t)(duration_ms % 1000) * 1000};
}
