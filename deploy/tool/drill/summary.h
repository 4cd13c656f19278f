/* The results of several scenarios, side by side. */
#pragma once

#include "deploy/tool/drill/checker.h"
#include "deploy/tool/drill/scenarios.h"

struct summary {
    struct {
        const struct scenario *scenario;
        struct result result;
    } rows[SCENARIO_COUNT];
    size_t count;
};

/* The checker's account of one scenario, if there is more to say than the table does. */
void summary_print_details(const struct result *result);
void summary_print_table(const struct summary *summary);
/* Appends one page: the table, then each of the checker's pages. There is at least one row. */
void summary_make_page(const struct summary *summary, struct buffer *out);
