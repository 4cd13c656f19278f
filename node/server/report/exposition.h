/* A report in Prometheus's text format. */
#pragma once

#include <stdint.h>

#include "node/base/buffer.h"

#define EXPOSITION_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct server;

/* Appends every section. Needs the server's lock exclusively. */
void exposition_add(struct buffer *text, struct server *server, uint64_t now_ms);
