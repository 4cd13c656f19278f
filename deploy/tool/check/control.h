/* --control: the lines by which another program steers a check. docs/check.md lists them. */
#pragma once

#include "deploy/tool/check/run.h"

struct control {
    struct run *run;
    int announced_node;
    bool has_input_ended;
    char line[sizeof((struct mark *)NULL)->text]; /* The rest of a longer one is dropped. */
    size_t line_size;
};

/* Announces what has changed, and waits so long for input. */
void control_serve(struct control *control, int wait_ms);
