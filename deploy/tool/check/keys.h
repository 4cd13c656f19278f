/* The names of a check's keys, and the one way to read them. */
#pragma once

#include "deploy/tool/check/history.h"
#include "deploy/tool/connection.h"

enum { MAX_KEYS_AT_ONCE = 200 };

struct key_name {
    char text[128];
};

struct key_name key_name(const struct history *history, uint32_t key);
struct key_name marker_name(const struct history *history, uint32_t term);
bool key_parse(const struct history *history, struct bytes name, uint32_t *key);

/* Fetches keys with their markers in one MGET. Each read comes with its key, and with the key's term as its
 * batch. It leaves with its outcome, its number, and the marker as its batch. */
bool keys_read(const struct history *history, struct connection *connection, struct operation *reads,
               size_t count);
