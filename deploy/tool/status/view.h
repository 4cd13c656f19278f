/* One look at a group, and the two ways to show it. */
#pragma once

#include <time.h>

#include "deploy/tool/status/warnings.h"

struct view {
    time_t time;
    struct tree tree;
    struct outlook outlook;
    struct buffer warnings; /* of struct warning */
};

struct look {
    int width;
    int height; /* 0 if any number of lines will do. */
    bool has_colours, has_unicode;
};

/* Each appends whole lines. */
void view_text(struct buffer *out, const struct view *view, const struct look *look);
void view_json(struct buffer *out, const struct view *view);
