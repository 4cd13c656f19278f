#include "deploy/tool/drill/checker.h"

#include <stdio.h>

#include "deploy/tool/complain.h"
#include "node/base/integer.h"

#define PAGE_FILE "/tmp/report.html"

enum { LIMIT_SECONDS = 900 };

static bool explain(struct program *checker, const char *problem) {
    if (!is_asked_to_stop()) {
        complain("%s", problem);
        program_show_last_words(checker);
    }
    return false;
}

bool checker_start(struct program *checker, const struct stack *stack) {
    char sentinels[STACK_SENTINELS][sizeof stack->sentinels[0].ip + sizeof STACK_SENTINEL_PORT];
    for (int i = 0; i < STACK_SENTINELS; i++)
        snprintf(sentinels[i], sizeof sentinels[i], "%s:" STACK_SENTINEL_PORT, stack->sentinels[i].ip);
    program_start(checker,
                  WORDS(STACK_CLIENT(stack), "lapse", "check", sentinels[0], sentinels[1], sentinels[2],
                        "--sentinel", STACK_GROUP, "--control", "--seconds", "3600", "--report", PAGE_FILE),
                  LIMIT_SECONDS);
    checker->ends_on_stop = true;
    while (strstr(checker->output.data, "running\n") == NULL)
        if (!program_read(checker))
            return explain(checker, "the checker did not start");
    return true;
}

void checker_mark(struct program *checker, const char *kind, const char *format, ...) {
    struct buffer line = {0};
    buffer_printf(&line, "%s ", kind);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    buffer_printf(&line, "\n");
    program_send(checker, buffer_bytes(&line));
    fprintf(stderr, "  %s", line.data + strlen(kind) + 1);
    buffer_release(&line);
}

static bool read_figure(struct bytes line, const char *label, int64_t *figure) {
    const char *found = memmem(line.data, line.size, label, strlen(label));
    if (found == NULL)
        return false;
    const char *digits = found + strlen(label);
    return integer_parse((struct bytes){digits, strcspn(digits, " \n")}, figure);
}

/* Without its audit, a check cannot count lost writes. */
static bool read_verdict(const struct buffer *output, struct result *result) {
    const char *start = strstr(output->data, "\nverdict ");
    if (start == NULL)
        return false;
    struct bytes rest = bytes_from_text(start + 1), line = take_line(&rest);
    buffer_append(&result->text, rest);
    int64_t audited = 0;
    return read_figure(line, " anomalies=", &result->anomalies) &&
           read_figure(line, " lost_writes=", &result->lost_writes) &&
           read_figure(line, " downtime_ms=", &result->downtime_ms) &&
           read_figure(line, " failovers=", &result->failovers) &&
           read_figure(line, " omissions=", &result->omissions) && read_figure(line, " audited=", &audited) &&
           audited == 1;
}

bool checker_finish(struct program *checker, const struct stack *stack, struct result *result) {
    program_finish(checker);
    bool is_judged =
        read_verdict(&checker->output, result) || explain(checker, "the checker gave no verdict");
    program_release(checker);
    return is_judged && program_run(WORDS("docker", "exec", stack->client, "cat", PAGE_FILE), &result->page);
}

void checker_abandon(struct program *checker) {
    program_finish(checker);
    program_release(checker);
}
