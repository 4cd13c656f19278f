/* The faults. Each is played on a whole group while a checker runs, and is healed even if it fails. */
#pragma once

#include "deploy/tool/drill/stack.h"

struct scene {
    const struct stack *stack;
    struct program *checker;
    int primary; /* At the start. */
};

struct scenario {
    const char *name;
    /* Returns false if it was asked to stop, or after complaining. */
    bool (*play)(const struct scene *scene);
    bool needs_skew;
};

enum { SCENARIO_COUNT = 8 };

extern const struct scenario scenarios[SCENARIO_COUNT];
