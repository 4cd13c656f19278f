#include "node/server/connections/unix_socket.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

socklen_t unix_socket_address(struct sockaddr_un *address, const char *path) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (memccpy(address->sun_path, path, '\0', sizeof address->sun_path) == NULL)
        return 0;
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path));
}

static int open_socket(void) {
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static void remove_if_abandoned(const struct sockaddr_un *address, socklen_t size) {
    struct stat status;
    if (lstat(address->sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return;
    int probe = open_socket();
    if (probe < 0)
        return;
    if (connect(probe, (const struct sockaddr *)address, size) != 0 && errno == ECONNREFUSED)
        unlink(address->sun_path);
    close(probe);
}

int unix_socket_bind(const char *path, mode_t mode) {
    struct sockaddr_un address;
    socklen_t size = unix_socket_address(&address, path);
    if (size == 0) {
        errno = ENAMETOOLONG;
        return -1;
    }
    remove_if_abandoned(&address, size);
    int bound = open_socket();
    if (bound < 0 ||
        (bind(bound, (struct sockaddr *)&address, size) == 0 && (mode == 0 || chmod(path, mode) == 0)))
        return bound;
    int failure = errno;
    close(bound);
    errno = failure;
    return -1;
}
