/* lapse status: the command line, and the loop of looking and showing. */
#include <signal.h>
#include <unistd.h>

#include "deploy/tool/clock.h"
#include "deploy/tool/complain.h"
#include "deploy/tool/option.h"
#include "deploy/tool/status/terminal.h"
#include "deploy/tool/subcommand.h"
#include "node/base/memory.h"

struct status {
    struct access access;
    struct survey survey;
    bool watches, writes_json;
    int interval_ms, horizon_minutes;
    struct view view;
};

static bool take_address(struct survey *survey, const char *text) {
    struct address address;
    if (!address_take_argument(&address, text))
        return false;
    return survey_add(survey, &address) || complain("at most %d nodes are shown", SURVEY_MAX_PROBES);
}

static bool take_option(void *context, int letter, const char *argument) {
    struct status *status = context;
    switch (letter) {
    case NOT_AN_OPTION:
        return take_address(&status->survey, optarg);
    case 'w':
        return status->watches = true;
    case 'j':
        return status->writes_json = true;
    case 'i':
        return option_number("--interval", optarg, 10, 3600000, &status->interval_ms);
    case 'o':
        return option_number("--horizon", optarg, 1, 43200, &status->horizon_minutes);
    case 't':
        return option_number("--timeout", optarg, 1, 600000, &status->survey.timeout_ms);
    default:
        return access_take_option(&status->access, letter, optarg) || option_refuse(letter, argument);
    }
}

static bool parse(struct status *status, int argc, char **argv) {
    static const struct option known[] = {{"watch", no_argument, NULL, 'w'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"interval", required_argument, NULL, 'i'},
                                          {"horizon", required_argument, NULL, 'o'},
                                          {"timeout", required_argument, NULL, 't'},
                                          ACCESS_OPTIONS,
                                          {0}};
    status->interval_ms = 1000;
    status->horizon_minutes = 60;
    status->survey = (struct survey){.access = &status->access, .timeout_ms = 1000};
    if (!option_take_all(argc, argv, known, take_option, status))
        return false;
    return (status->survey.count > 0 || complain("name any node of the group, as HOST:PORT")) &&
           access_prepare(&status->access);
}

static void look_at_group(struct status *status) {
    struct view *view = &status->view;
    survey_round(&status->survey);
    view->time = time(NULL);
    tree_build(&view->tree, &status->survey);
    outlook_fetch(&view->outlook, &view->tree, status->horizon_minutes);
    warnings_find(&view->warnings, &view->tree, &view->outlook);
}

static bool fills_screen(const struct status *status) {
    return status->watches && !status->writes_json && terminal_is_capable();
}

/* Returns false if the output cannot be written, as when its reader has gone. */
static bool show(const struct status *status) {
    struct look look = terminal_look(fills_screen(status));
    struct buffer lines = {0}, screen = {0};
    if (status->writes_json)
        view_json(&lines, &status->view);
    else
        view_text(&lines, &status->view, &look);
    if (fills_screen(status))
        terminal_redraw(&screen, buffer_bytes(&lines), &look);
    else if (status->watches && !status->writes_json)
        buffer_append(&lines, BYTES("\n"));
    struct bytes output = buffer_bytes(fills_screen(status) ? &screen : &lines);
    bool is_written = fwrite(output.data, output.size, 1, stdout) == 1 && fflush(stdout) == 0;
    buffer_release(&lines);
    buffer_release(&screen);
    return is_written;
}

static int observe(struct status *status) {
    terminal_hold_signals();
    survey_open(&status->survey);
    for (;;) {
        int64_t next_us = monotonic_us() + status->interval_ms * US_PER_MS;
        look_at_group(status);
        if (!show(status))
            return COULD_NOT_RUN;
        if (!status->watches)
            break;
        while (terminal_wait(next_us))
            if (fills_screen(status))
                show(status);
    }
    if (status->view.tree.answered_count == 0)
        return COULD_NOT_RUN;
    return status->view.warnings.size == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stdout, NULL, _IONBF, 0); /* A screen goes out in one write, or it would flicker. */
    struct status *status = memory_allocate_zeroed(sizeof *status);
    int result = parse(status, argc, argv) ? observe(status) : EXIT_USAGE;
    /* Neither wait for a silent node, nor let exit() take OpenSSL from under the thread that does. */
    if (!survey_close(&status->survey))
        _exit(result == COULD_NOT_RUN ? EXIT_USAGE : result);
    buffer_release(&status->view.warnings);
    access_release(&status->access);
    free(status);
    return result;
}

const struct subcommand status_subcommand = {
    .name = "status",
    .arguments = "HOST:PORT [HOST:PORT...] [OPTION...]",
    .summary = "Show a whole group on one screen, with its coming expiries and its troubles.",
    .details = "Given one node, it finds the others. Given several, it asks only those.\n"
               "Exits with 0 if all is well, 1 if it has warnings, and 2 if no node answered.\n\n"
               "  --watch                   look again and again, until Ctrl-C\n"
               "  --json                    print one line of JSON for each look\n"
               "  --interval MS             from one look to the next (1000)\n"
               "  --horizon MINUTES         how far ahead the chart goes (60)\n"
               "  --timeout MS              how long to wait for a node (1000)\n" ACCESS_HELP,
    .run = run,
};
