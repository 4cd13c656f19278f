#include "deploy/tool/check/conductor.h"

#include <signal.h>
#include <unistd.h>

#include "deploy/tool/check/audit.h"
#include "deploy/tool/check/control.h"
#include "deploy/tool/clock.h"
#include "deploy/tool/complain.h"
#include "deploy/tool/subcommand.h"

enum { TICK_MS = 10, PROGRESS_PERIOD_MS = 200 };

struct conductor {
    struct run *run;
    pthread_t threads[1 + 3 * MAX_NODES];
    size_t thread_count, watched_nodes;
    sigset_t stop_signals;
    bool was_signalled;
};

static void start_thread(struct conductor *conductor, void *(*body)(void *), void *argument) {
    int error = pthread_create(&conductor->threads[conductor->thread_count++], NULL, body, argument);
    if (error != 0) {
        complain("could not start a thread: %s", strerror(error));
        _exit(EXIT_USAGE);
    }
}

static void watch_new_nodes(struct conductor *conductor) {
    struct run *run = conductor->run;
    run_lock(run);
    for (; conductor->watched_nodes < run->history.node_count; conductor->watched_nodes++) {
        start_thread(conductor, observer_run, &run->nodes[conductor->watched_nodes].contact);
        start_thread(conductor, listener_run, &run->nodes[conductor->watched_nodes].contact);
    }
    run_unlock(run);
}

static void take_signal(struct conductor *conductor, int wait_ms) {
    if (sigtimedwait(&conductor->stop_signals, NULL, &(struct timespec){.tv_nsec = wait_ms * 1000000L}) < 0)
        return;
    conductor->run->is_hurried = conductor->was_signalled;
    conductor->was_signalled = true;
    run_advance(conductor->run, PHASE_SETTLING);
}

static void show_progress(struct run *run) {
    static const char *const doings[] = {"looking for the primary", "writing", "settling", "cleaning up"};
    run_lock(run);
    size_t operations = BUFFER_COUNT(&run->history.operations, struct operation),
           nodes = run->history.node_count;
    const char *primary = run->term != 0 ? run->history.nodes[run->writing_node].address.text : "none";
    run_unlock(run);
    fprintf(stderr, "\r%.1f s of %d: %s, %zu operations, %zu nodes, primary %.24s\033[K",
            (double)run_now_us(run) / US_PER_SECOND, run->options->seconds, doings[run->phase], operations,
            nodes, primary);
}

static void attend(struct conductor *conductor) {
    struct run *run = conductor->run;
    struct control control = {.run = run, .announced_node = NO_NODE};
    bool shows_progress = isatty(STDERR_FILENO) && !run->options->is_controlled;
    for (int64_t shown_us = 0; run->phase < PHASE_AUDITED;) {
        watch_new_nodes(conductor);
        take_signal(conductor, run->options->is_controlled ? 0 : TICK_MS);
        if (run->options->is_controlled)
            control_serve(&control, TICK_MS);
        if (shows_progress && run_now_us(run) - shown_us > PROGRESS_PERIOD_MS * US_PER_MS) {
            show_progress(run);
            shown_us = run_now_us(run);
        }
    }
    if (shows_progress)
        fputs("\r\033[K", stderr);
}

static bool explain_failure(const struct run *run) {
    const struct check_options *options = run->options;
    bool has_reached_any = false;
    for (size_t i = 0; options->sentinel_name != NULL && i < options->address_count; i++)
        if (!run->sentinels[i].was_reached)
            complain("could not ask the Sentinel at %s: %s", options->addresses[i].text,
                     run->sentinels[i].failure);
    for (size_t i = 0; i < run->history.node_count; i++) {
        const struct contact *contact = &run->nodes[i].contact;
        has_reached_any |= contact->was_reached;
        if (contact->was_tried && !contact->was_reached)
            complain("could not use %s: %s", run->history.nodes[i].address.text, contact->failure);
    }
    if (run->write_failure[0] != '\0')
        return complain("the primary took no write: %s", run->write_failure);
    return has_reached_any && complain("found no primary to write to");
}

bool conduct(struct run *run) {
    struct conductor conductor = {.run = run};
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&conductor.stop_signals);
    sigaddset(&conductor.stop_signals, SIGINT);
    sigaddset(&conductor.stop_signals, SIGTERM);
    sigaddset(&conductor.stop_signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &conductor.stop_signals, NULL);
    for (size_t i = 0; run->options->sentinel_name != NULL && i < run->options->address_count; i++)
        start_thread(&conductor, sentinel_run, &run->sentinels[i]);
    start_thread(&conductor, writer_run, run);
    attend(&conductor);
    for (size_t i = 0; i < conductor.thread_count; i++)
        pthread_join(conductor.threads[i], NULL);
    run->history.end_us = run_now_us(run);
    if (run->writing_node == NO_NODE)
        return explain_failure(run);
    audit_clean_up(run);
    return true;
}
