/* Reads a whole RDB file into a store. */
#pragma once

#include "node/base/buffer.h"
#include "node/store/store.h"

struct rdb_import {
    struct store *store; /* Borrowed, and empty at first. After a failure it holds a part of the file. */
    uint64_t now_ms;
    /* Unless NULL, it is called between records, and returns whether to go on. */
    bool (*on_progress)(void *context, uint64_t read_bytes);
    void *context;

    uint64_t key_count, due_key_count; /* Those kept, and those left out. */
    struct buffer libraries;           /* Their sources, as sized strings. They are not put in the store. */
    struct buffer problem;             /* After a failure: a text that says what and where. */
};

bool rdb_import(struct rdb_import *import, struct bytes file);
void rdb_import_release(struct rdb_import *import);
