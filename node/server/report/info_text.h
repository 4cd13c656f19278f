/* A report as INFO's text. */
#pragma once

#include "node/base/buffer.h"
#include "node/server/report/sections.h"

/* Appends one section. Needs the server's lock exclusively. */
void info_text_add(struct buffer *text, const struct report_section *section, struct server *server,
                   uint64_t now_ms);
