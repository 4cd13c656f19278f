#include "deploy/tool/check/control.h"

#include <poll.h>
#include <unistd.h>

enum { MAX_MARKS = 1000 };

static void announce(struct control *control) {
    struct run *run = control->run;
    run_lock(run);
    int node = run->writing_node;
    run_unlock(run);
    if (node == control->announced_node)
        return;
    if (control->announced_node == NO_NODE)
        puts("running");
    printf("primary %s\n", run->history.nodes[node].address.text);
    control->announced_node = node;
}

static void add_mark(struct run *run, const char *line) {
    static const char *const verbs[] = {
        [MARK_NOTE] = "note ", [MARK_FAULT] = "fault ", [MARK_HEAL] = "heal "};
    struct mark mark = {.at_us = run_now_us(run), .kind = MARK_NOTE};
    const char *text = line;
    for (size_t kind = 0; kind < COUNT_OF(verbs); kind++) {
        if (strncmp(line, verbs[kind], strlen(verbs[kind])) == 0) {
            mark.kind = (enum mark_kind)kind;
            text += strlen(verbs[kind]);
        }
    }
    snprintf(mark.text, sizeof mark.text, "%s", text);
    run_lock(run);
    size_t count = BUFFER_COUNT(&run->history.marks, struct mark);
    if (count < MAX_MARKS)
        *BUFFER_PUSH(&run->history.marks, struct mark) = mark;
    if (count == MAX_MARKS - 1)
        history_omit(&run->history, "Only the first %d marks were kept.", MAX_MARKS);
    run_unlock(run);
}

static void take_byte(struct control *control, char byte) {
    if (byte == '\n' && control->line_size > 0) {
        control->line[control->line_size] = '\0';
        control->line_size = 0;
        add_mark(control->run, control->line);
    } else if (byte != '\n' && control->line_size < sizeof control->line - 1) {
        control->line[control->line_size++] = byte;
    }
}

void control_serve(struct control *control, int wait_ms) {
    announce(control);
    /* Input waits until the workload runs, so that its end cannot leave a check without a verdict. */
    bool is_wanted = control->announced_node != NO_NODE && !control->has_input_ended;
    struct pollfd input = {.fd = is_wanted ? STDIN_FILENO : -1, .events = POLLIN};
    if (poll(&input, 1, wait_ms) <= 0)
        return;
    char chunk[4 * KILOBYTE];
    ssize_t size = read(STDIN_FILENO, chunk, sizeof chunk);
    for (ssize_t i = 0; i < size; i++)
        take_byte(control, chunk[i]);
    if (size <= 0) {
        take_byte(control, '\n');
        control->has_input_ended = true;
        run_advance(control->run, PHASE_SETTLING);
    }
}
