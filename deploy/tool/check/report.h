/* A verdict in each of its forms. Each appends to out. */
#pragma once

#include "deploy/tool/check/verdict.h"

void report_text(struct buffer *out, const struct history *history, const struct verdict *verdict);
void report_json(struct buffer *out, const struct history *history, const struct verdict *verdict);
/* One page that loads nothing and runs nothing. */
void report_html(struct buffer *out, const struct history *history, const struct verdict *verdict);
/* The picture in that page, which has its styles. */
void report_timeline(struct buffer *out, const struct history *history, const struct verdict *verdict);
