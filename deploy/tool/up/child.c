#include "deploy/tool/up/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "deploy/tool/complain.h"
#include "deploy/tool/connection.h"
#include "deploy/tool/info.h"

enum { PROBE_TIMEOUT_MS = 500, SHOWN_LOG_BYTES = 2048, PORT_TEXT_BYTES = sizeof "65535" };

bool child_has_run(const struct path *group_folder, int port) {
    DIR *listing = opendir(path_format("%s/%d", group_folder->text, port).text);
    if (listing == NULL)
        return false;
    bool has_file = false;
    for (const struct dirent *entry; !has_file && (entry = readdir(listing)) != NULL;)
        has_file = entry->d_name[0] != '.';
    closedir(listing);
    return has_file;
}

static void execute_server(const struct child_plan *plan, const struct path *data_folder) {
    struct path certificate = path_format("%s/node.crt", plan->certificate_folder->text);
    struct path key = path_format("%s/node.key", plan->certificate_folder->text);
    struct path authority = path_format("%s/ca.crt", plan->certificate_folder->text);
    char port[PORT_TEXT_BYTES], primary_port[PORT_TEXT_BYTES];
    snprintf(port, sizeof port, "%d", plan->port);
    snprintf(primary_port, sizeof primary_port, "%d", plan->primary_port);
    const char *replicaof_or_end = plan->primary_port != 0 ? "--replicaof" : NULL;
    execl(plan->program->text, plan->program->text, "--port", port, "--dir", data_folder->text,
          "--tls-cert-file", certificate.text, "--tls-key-file", key.text, "--tls-ca-cert-file",
          authority.text, replicaof_or_end, "127.0.0.1", primary_port, NULL);
}

/* In the forked process. Its own process group keeps Ctrl-C from it, so that nodes can be stopped in order.
 */
static bool tie_to_parent(pid_t parent, int log) {
    sigset_t none;
    sigemptyset(&none);
    return dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0 && setpgid(0, 0) == 0 &&
           sigprocmask(SIG_SETMASK, &none, NULL) == 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 &&
           getppid() == parent;
}

bool child_start(struct child *child, const struct child_plan *plan) {
    struct path name = path_format("%s/%d", plan->group_folder->text, plan->port), data_folder;
    *child = (struct child){.port = plan->port, .log = path_format("%s.log", name.text)};
    if (!path_make_folder(name.text, &data_folder))
        return false;
    int log = open(child->log.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (log < 0)
        return complain("could not open %s: %s", child->log.text, strerror(errno));
    child->log_start = lseek(log, 0, SEEK_END);

    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        if (tie_to_parent(parent, log))
            execute_server(plan, &data_folder);
        complain("could not run %s: %s", plan->program->text, strerror(errno));
        _exit(EXIT_FAILURE);
    }
    if (pid > 0)
        child->pid = pid;
    else
        complain("could not start a process for port %d: %s", plan->port, strerror(errno));
    close(log);
    return pid > 0;
}

static enum child_state read_info(struct child *child, struct bytes info) {
    /* If the port was busy, it is some other server that answers. */
    if (info_integer(info_field(info, "process_id"), -1) != child->pid)
        return CHILD_SILENT;
    if (info_integer(info_field(info, "loading"), 0) == 1)
        return CHILD_LOADING;
    child->primary_port = (int)info_integer(info_field(info, "master_port"), child->port);
    bool has_taken_over = info_integer(info_field(info, "takeover_in_progress"), 1) == 0;
    return (info_is_primary(info) ? has_taken_over : info_is_linked(info)) ? CHILD_READY : CHILD_LOADED;
}

enum child_state child_probe(struct child *child) {
    struct address address = {.host = "127.0.0.1"};
    snprintf(address.port, sizeof address.port, "%d", child->port);
    struct connection connection = {0};
    const redisReply *info = connection_open(&connection, &address, &(struct access){0}, PROBE_TIMEOUT_MS)
                                 ? connection_ask_info(&connection)
                                 : NULL;
    enum child_state state = info != NULL ? read_info(child, reply_bytes(info)) : CHILD_SILENT;
    connection_close(&connection);
    return state;
}

void child_signal(const struct child *child, int signal) {
    if (child->pid != 0)
        kill(child->pid, signal);
}

bool child_reap(struct child *child) {
    if (child->pid == 0 || waitpid(child->pid, &child->wait_status, WNOHANG) != child->pid)
        return false;
    child->pid = 0;
    return true;
}

void child_report_end(const struct child *child, const char *remark) {
    int status = child->wait_status;
    if (WIFSIGNALED(status))
        complain("the node on port %d died of signal %d (%s) %s; its log is %s", child->port,
                 WTERMSIG(status), strsignal(WTERMSIG(status)), remark, child->log.text);
    else
        complain("the node on port %d exited with status %d %s; its log is %s", child->port,
                 WEXITSTATUS(status), remark, child->log.text);
}

void child_show_log(const struct child *child) {
    FILE *log = fopen(child->log.text, "re");
    if (log == NULL)
        return;
    fseeko(log, 0, SEEK_END);
    off_t tail_start = ftello(log) - SHOWN_LOG_BYTES;
    bool starts_mid_line = tail_start > child->log_start;
    fseeko(log, starts_mid_line ? tail_start : child->log_start, SEEK_SET);
    for (char line[SHOWN_LOG_BYTES + 1]; fgets(line, sizeof line, log) != NULL; starts_mid_line = false)
        if (!starts_mid_line)
            fprintf(stderr, "  %s", line);
    fclose(log);
}
