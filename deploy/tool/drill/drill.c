/* lapse drill: plays faults on a stack of containers while a checker watches. */
#include <stdio.h>
#include <stdlib.h>

#include "deploy/tool/complain.h"
#include "deploy/tool/drill/roles.h"
#include "deploy/tool/drill/summary.h"
#include "deploy/tool/option.h"
#include "deploy/tool/report_file.h"
#include "deploy/tool/subcommand.h"

enum { CALM_MS = 2000 };

struct drill {
    const struct scenario *chosen[SCENARIO_COUNT];
    size_t chosen_count;
    const char *report_file;
    bool keeps_stack;
    struct stack stack;
    struct summary summary;
};

static bool choose(struct drill *drill, const char *name) {
    for (size_t i = 0; i < drill->chosen_count; i++)
        if (strcmp(name, drill->chosen[i]->name) == 0)
            return complain("%s is named twice", name);
    for (size_t i = 0; i < SCENARIO_COUNT; i++) {
        if (strcmp(name, scenarios[i].name) == 0) {
            drill->chosen[drill->chosen_count++] = &scenarios[i];
            drill->stack.has_skew |= scenarios[i].needs_skew;
            return true;
        }
    }
    return complain("there is no scenario \"%s\"; lapse drill --help lists them", name);
}

static bool take_option(void *context, int letter, const char *argument) {
    struct drill *drill = context;
    switch (letter) {
    case NOT_AN_OPTION:
        return choose(drill, optarg);
    case 'k':
        drill->keeps_stack = true;
        return true;
    case 'R':
        drill->stack.runs_redis = true;
        return true;
    case 'r':
        drill->report_file = optarg;
        return true;
    case 'f':
        drill->stack.given_file = optarg;
        return true;
    default:
        return option_refuse(letter, argument);
    }
}

static bool parse_options(struct drill *drill, int argc, char **argv) {
    static const struct option known[] = {{"keep", no_argument, NULL, 'k'},
                                          {"redis", no_argument, NULL, 'R'},
                                          {"report", required_argument, NULL, 'r'},
                                          {"file", required_argument, NULL, 'f'},
                                          {0}};
    if (!option_take_all(argc, argv, known, take_option, drill))
        return false;
    if (drill->chosen_count == 0)
        for (size_t i = 0; i < SCENARIO_COUNT; i++)
            choose(drill, scenarios[i].name);
    return true;
}

static bool play(const struct stack *stack, const struct scenario *scenario, struct result *result) {
    struct program checker;
    struct scene scene = {.stack = stack, .checker = &checker};
    if (!roles_await_whole_group(stack, &scene.primary))
        return false;
    fprintf(stderr, "%s:\n", scenario->name);
    if (checker_start(&checker, stack) && pause_ms(CALM_MS) && scenario->play(&scene) &&
        roles_await_whole_group(stack, &scene.primary) && pause_ms(CALM_MS))
        return checker_finish(&checker, stack, result);
    checker_abandon(&checker);
    return false;
}

static int play_all(struct drill *drill) {
    struct summary *summary = &drill->summary;
    int status = EXIT_SUCCESS;
    for (; summary->count < drill->chosen_count; summary->count++) {
        struct result *result = &summary->rows[summary->count].result;
        summary->rows[summary->count].scenario = drill->chosen[summary->count];
        if (!play(&drill->stack, drill->chosen[summary->count], result))
            return status == EXIT_SUCCESS ? COULD_NOT_RUN : status;
        summary_print_details(result);
        if (result->anomalies > 0)
            status = EXIT_FAILURE;
    }
    return status;
}

static bool write_page(const struct drill *drill) {
    struct buffer page = {0};
    summary_make_page(&drill->summary, &page);
    bool is_written = report_file_write(drill->report_file, buffer_bytes(&page));
    buffer_release(&page);
    return is_written;
}

static int conduct(struct drill *drill) {
    hold_stop_signals();
    bool is_started = stack_start(&drill->stack), is_tidy = true;
    int status = is_started ? play_all(drill) : COULD_NOT_RUN;
    if (is_asked_to_stop())
        complain("interrupted");
    if (drill->summary.count > 0) {
        summary_print_table(&drill->summary);
        is_tidy = drill->report_file == NULL || write_page(drill);
    }
    if (is_started && drill->keeps_stack)
        stack_keep(&drill->stack);
    else
        is_tidy &= stack_remove(&drill->stack);
    return status == EXIT_SUCCESS && !is_tidy ? COULD_NOT_RUN : status;
}

static int run(int argc, char **argv) {
    struct drill drill = {0};
    if (!parse_options(&drill, argc, argv))
        return EXIT_USAGE;
    if (drill.report_file != NULL && !report_file_try(drill.report_file))
        return COULD_NOT_RUN;
    int status = conduct(&drill);
    for (size_t i = 0; i < SCENARIO_COUNT; i++) {
        buffer_release(&drill.summary.rows[i].result.text);
        buffer_release(&drill.summary.rows[i].result.page);
    }
    return status;
}

const struct subcommand drill_subcommand = {
    .name = "drill",
    .arguments = "[SCENARIO...] [--keep] [--report FILE.html] [--redis] [--file FILE]",
    .summary = "Put a group in Docker through faults, and report what they cost.",
    .details =
        "Starts a private primary, two replicas and three Sentinels, and plays these, or all of them:\n"
        "  kill          kill the primary, and start it again\n"
        "  pause         freeze the primary, and let it go on\n"
        "  partition     cut the primary off from all but its clients\n"
        "  kill-replica  kill a replica, and start it again\n"
        "  skew          step each node's wall clock by a minute\n"
        "  failover      a planned SENTINEL FAILOVER\n"
        "  restart       restart each node in turn\n"
        "  mass-expiry   kill the primary just as 200,000 keys fall due\n"
        "Exit status: 0 clean, 1 anomalies, 2 could not run.\n\n"
        "  --keep         leave the stack running\n"
        "  --report FILE  write a web page with each scenario's timeline\n"
        "  --redis        run Redis on the nodes, to compare\n"
        "  --file FILE    a copy of lapse's deploy/compose.yaml, in place of the one that came with it\n",
    .run = run,
};
