#pragma once

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

/* Returns the address's size, which is 0, and so fails wherever it is used, if the path is too long. */
socklen_t unix_socket_address(struct sockaddr_un *address, const char *path);
/* Returns a socket that is bound but not yet listening, or -1 with errno set. It replaces a socket that
 * nothing listens on, and no other file. A mode of 0 leaves that to the umask. */
int unix_socket_bind(const char *path, mode_t mode);
