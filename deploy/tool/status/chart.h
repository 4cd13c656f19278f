#pragma once

#include "deploy/tool/status/outlook.h"

enum { CHART_WIDTH = 76 };

/* Appends a bar for each column of the outlook, and the axes. */
void chart_draw(struct buffer *out, const struct outlook *outlook, bool has_unicode);
