#include "node/server/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "node/server/connections/unix_socket.h"
#include "node/server/server.h"

/* NULL unless systemd is to be told. */
static const char *notify_socket(const struct settings *settings) {
    return settings->supervised != SUPERVISED_NO ? secure_getenv("NOTIFY_SOCKET") : NULL;
}

static bool choose_log(struct server *server) {
    const char *path = server->settings.logfile;
    if (path[0] == '\0')
        return true;
    FILE *file = fopen(path, "ae");
    if (file == NULL) {
        log_line(&server->logger, LOG_WARNING,
                 "cannot open the log file %s: %m (hint: make its folder, and let this user write there)",
                 path);
        return false;
    }
    fclose(file);
    server->logger.path = path;
    return true;
}

/* The parent stays until the child has settled, so that its exit status says whether the node started. */
static bool go_to_background(struct server *server) {
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        log_line(&server->logger, LOG_WARNING, "cannot go to the background: %m (hint: set daemonize to no)");
        return false;
    }
    if (child > 0) {
        close(ends[1]);
        _exit(read(ends[0], &(char){0}, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    close(ends[0]);
    server->process.parent = ends[1];
    setsid();
    return true;
}

/* A standard stream that was left closed would be the next file opened, and the log would go into that. */
static void fill_standard_streams(void) {
    int nowhere;
    do
        nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (nowhere >= 0 && nowhere <= STDERR_FILENO);
    if (nowhere >= 0)
        close(nowhere);
}

/* Each would end the process. With the first two ignored, the write that raises them fails instead. */
static void ignore_signals(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
}

bool process_begin(struct server *server) {
    const struct settings *settings = &server->settings;
    server->process = (struct process){.parent = -1};
    fill_standard_streams();
    ignore_signals();
    if (!choose_log(server))
        return false;
    if (settings->supervised == SUPERVISED_SYSTEMD && notify_socket(settings) == NULL)
        log_line(&server->logger, LOG_WARNING,
                 "supervised is systemd, but NOTIFY_SOCKET is not set (hint: give the unit Type=notify)");
    return !settings->daemonize || notify_socket(settings) != NULL || go_to_background(server);
}

static void write_pid_file(struct server *server) {
    const char *path = server->settings.pidfile;
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
    server->process.has_pid_file = file >= 0;
    if (file < 0 || dprintf(file, "%d\n", getpid()) < 0)
        log_line(&server->logger, LOG_WARNING,
                 "cannot write the pid file %s: %m (hint: make its folder, and let this user write there)",
                 path);
    if (file >= 0)
        close(file);
}

static void release_parent(struct server *server) {
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = STDIN_FILENO; nowhere >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(nowhere, stream);
    if (nowhere >= 0)
        close(nowhere);
    dprintf(server->process.parent, "\n");
    close(server->process.parent);
    server->process.parent = -1;
}

void process_settle(struct server *server) {
    if (server->settings.pidfile[0] != '\0')
        write_pid_file(server);
    if (server->process.parent >= 0)
        release_parent(server);
}

void process_notify(struct server *server, const char *state) {
    const char *path = notify_socket(&server->settings);
    if (path == NULL)
        return;
    struct sockaddr_un address;
    socklen_t size = unix_socket_address(&address, path);
    if (path[0] == '@')
        address.sun_path[0] = '\0'; /* An abstract name. */
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sender < 0 ||
        sendto(sender, state, strlen(state), MSG_DONTWAIT, (struct sockaddr *)&address, size) < 0)
        log_line(&server->logger, LOG_WARNING, "cannot tell systemd %s at %s: %m", state, path);
    if (sender >= 0)
        close(sender);
}

void process_end(struct server *server) {
    if (server->process.has_pid_file)
        unlink(server->settings.pidfile);
}
