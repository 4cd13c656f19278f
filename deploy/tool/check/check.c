/* lapse check: runs a workload, judges its history, and reports. */
#include <inttypes.h>
#include <stdlib.h>

#include "deploy/tool/check/conductor.h"
#include "deploy/tool/check/report.h"
#include "deploy/tool/clock.h"
#include "deploy/tool/complain.h"
#include "deploy/tool/report_file.h"
#include "deploy/tool/subcommand.h"

static bool write_page(const char *name, const struct history *history, const struct verdict *verdict) {
    struct buffer page = {0};
    report_html(&page, history, verdict);
    bool is_written = report_file_write(name, buffer_bytes(&page));
    buffer_release(&page);
    return is_written;
}

static int report(const struct check_options *options, struct history *history) {
    struct verdict *verdict = judge(history);
    if (history->last_batch != 0 && verdict->awaited_events == 0)
        history_omit(history,
                     "Missing events: no key both fell due and was listened for on the last primary.");
    bool is_clean = verdict_anomaly_count(verdict) == 0;
    bool is_written = options->report_file == NULL || write_page(options->report_file, history, verdict);
    if (options->is_controlled)
        printf("verdict %s anomalies=%" PRIu64 " lost_writes=%" PRIu64 " downtime_ms=%" PRId64
               " failovers=%" PRIu64 " omissions=%zu audited=%d\n",
               is_clean ? "clean" : "anomalies", verdict_anomaly_count(verdict), verdict->lost_writes,
               verdict->downtime_us / US_PER_MS, verdict->failovers,
               BUFFER_COUNT(&history->omissions, struct note), history->last_batch != 0);
    struct buffer text = {0};
    (options->is_json ? report_json : report_text)(&text, history, verdict);
    fwrite(text.data, 1, text.size, stdout);
    buffer_release(&text);
    verdict_destroy(verdict);
    if (!is_clean)
        return EXIT_FAILURE;
    bool is_audited =
        history->last_batch != 0 || complain("no primary was read at the end, so writes may have been lost");
    return is_audited && is_written ? EXIT_SUCCESS : COULD_NOT_RUN;
}

static int check(const struct check_options *options) {
    if (options->report_file != NULL && !report_file_try(options->report_file))
        return COULD_NOT_RUN;
    struct run *run = run_create(options);
    int status = conduct(run) ? report(options, &run->history) : COULD_NOT_RUN;
    run_destroy(run);
    return status;
}

static int parse_and_check(int argc, char **argv) {
    struct check_options options;
    int status = check_options_parse(&options, argc, argv) ? check(&options) : EXIT_USAGE;
    access_release(&options.access);
    return status;
}

const struct subcommand check_subcommand = {
    .name = "check",
    .arguments = "HOST:PORT... [--seconds 10] [--json] [--report FILE.html] [OPTION...]",
    .summary = "Test whether keys expire consistently across a lapse, Redis or Valkey group.",
    .details = "Given one node, it finds the others. It writes only keys of its own.\n"
               "Exit status: 0 clean, 1 anomalies, 2 could not run, or not finish.\n\n"
               "  --seconds N               how long to write; Ctrl-C ends it early, with a verdict\n"
               "  --json                    print the result as one line of JSON\n"
               "  --report FILE             also write it as a web page with a timeline\n"
               "  --sentinel GROUP          the addresses are Sentinels that watch this group\n"
               "  --sentinel-password TEXT  or set LAPSE_SENTINEL_PASSWORD\n"
               "  --rate N                  writes a second; 1000 by default\n"
               "  --seed N                  of the workload; 1 by default\n"
               "  --tolerance-ms N          how early or late a key may go; 50 by default\n"
               "  --patience N              seconds to wait for a primary, or a replica; 10 by default\n"
               "  --prefix TEXT             of its keys; lapse-check: by default\n"
               "  --control                 take marks on standard input, and end when it does\n" ACCESS_HELP,
    .run = parse_and_check,
};
