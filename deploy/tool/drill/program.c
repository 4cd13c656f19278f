#include "deploy/tool/drill/program.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "deploy/tool/clock.h"
#include "deploy/tool/complain.h"
#include "deploy/tool/escape.h"

enum { TICK_MS = 20, USUAL_LIMIT_SECONDS = 120, CHUNK_BYTES = 64 * 1024, SHOWN_BYTES = 1500 };

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

void hold_stop_signals(void) {
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGPIPE);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        sigaddset(&held, stop_signals[i]);
    sigprocmask(SIG_BLOCK, &held, NULL);
    signal(SIGCHLD, SIG_DFL); /* Were it inherited as ignored, exit statuses would be lost. */
}

bool is_asked_to_stop(void) {
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        if (sigismember(&pending, stop_signals[i]))
            return true;
    return false;
}

bool pause_ms(int64_t duration_ms) {
    int64_t end_us = monotonic_us() + duration_ms * US_PER_MS;
    while (!is_asked_to_stop() && monotonic_us() < end_us)
        sleep_ms(TICK_MS);
    return !is_asked_to_stop();
}

static int spawn(struct program *program, const char *const *words, int channel) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, channel, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, channel, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, program->errors, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(&program->pid, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

void program_start(struct program *program, const char *const *words, int limit_seconds) {
    *program = (struct program){.errors = memfd_create("errors", MFD_CLOEXEC),
                                .deadline_us = monotonic_us() + limit_seconds * US_PER_SECOND};
    buffer_printf(&program->output, "%s", "");
    int ends[2] = {-1, -1};
    bool is_wired = program->errors >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
    int error = is_wired ? spawn(program, words, ends[1]) : errno;
    if (is_wired)
        close(ends[1]);
    program->channel = ends[0];
    if (error != 0) {
        program->pid = 0;
        buffer_printf(&program->output, "could not run %s: %s\n", words[0], strerror(error));
    }
}

static bool await_channel(struct program *program, short event) {
    while (program->pid != 0) {
        if (monotonic_us() > program->deadline_us || (program->ends_on_stop && is_asked_to_stop())) {
            kill(-program->pid, SIGKILL);
            waitpid(program->pid, NULL, 0);
            program->pid = 0;
            dprintf(program->errors, "(ended before it had finished)\n");
        } else if (poll(&(struct pollfd){.fd = program->channel, .events = event}, 1, TICK_MS) > 0) {
            return true;
        }
    }
    return false;
}

void program_send(struct program *program, struct bytes input) {
    while (input.size > 0 && await_channel(program, POLLOUT)) {
        ssize_t size = send(program->channel, input.data, input.size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (size < 0)
            return;
        input = (struct bytes){input.data + size, input.size - (size_t)size};
    }
}

bool program_read(struct program *program) {
    if (!await_channel(program, POLLIN))
        return false;
    struct buffer *output = &program->output;
    ssize_t size = read(program->channel, buffer_reserve(output, CHUNK_BYTES + 1), CHUNK_BYTES);
    output->size += size > 0 ? (size_t)size : 0;
    output->data[output->size] = '\0';
    return size > 0;
}

int program_finish(struct program *program) {
    shutdown(program->channel, SHUT_WR);
    while (program_read(program))
        continue;
    int status = 0;
    bool has_exited = program->pid != 0 && waitpid(program->pid, &status, 0) > 0 && WIFEXITED(status);
    program->pid = 0;
    return has_exited ? WEXITSTATUS(status) : -1;
}

struct bytes take_line(struct bytes *text) {
    const char *end = memchr(text->data, '\n', text->size);
    struct bytes line = {text->data, end != NULL ? (size_t)(end - text->data) : text->size};
    size_t taken = line.size + (end != NULL);
    *text = (struct bytes){text->data + taken, text->size - taken};
    return line;
}

void show_lines(FILE *stream, int indent, struct bytes text) {
    while (text.size > 0) {
        struct buffer line = {0};
        escape_terminal(&line, take_line(&text));
        fprintf(stream, "%*s%s\n", indent, "", line.data);
        buffer_release(&line);
    }
}

void program_show_last_words(struct program *program) {
    size_t skipped = program->output.size > SHOWN_BYTES ? program->output.size - SHOWN_BYTES : 0;
    show_lines(stderr, 2, (struct bytes){program->output.data + skipped, program->output.size - skipped});
    char errors[SHOWN_BYTES];
    off_t end = lseek(program->errors, 0, SEEK_END);
    ssize_t size = pread(program->errors, errors, sizeof errors, end > SHOWN_BYTES ? end - SHOWN_BYTES : 0);
    show_lines(stderr, 2, (struct bytes){errors, size > 0 ? (size_t)size : 0});
}

void program_release(struct program *program) {
    close(program->channel);
    close(program->errors);
    buffer_release(&program->output);
}

static bool run(const char *const *words, struct buffer *output, bool may_complain) {
    struct program program;
    program_start(&program, words, USUAL_LIMIT_SECONDS);
    bool has_succeeded = program_finish(&program) == 0;
    if (!has_succeeded && may_complain) {
        struct buffer command = {0};
        for (const char *const *word = words; *word != NULL; word++)
            buffer_printf(&command, " %s", *word);
        complain("this failed:%s", command.data);
        buffer_release(&command);
        program_show_last_words(&program);
    }
    if (output != NULL) {
        buffer_release(output);
        *output = program.output;
        program.output = (struct buffer){0};
    }
    program_release(&program);
    return has_succeeded;
}

bool program_try(const char *const *words, struct buffer *output) {
    return run(words, output, false);
}

bool program_run(const char *const *words, struct buffer *output) {
    return run(words, output, true);
}
