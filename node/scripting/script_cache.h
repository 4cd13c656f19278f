/* The scripts that EVAL and SCRIPT LOAD have given this node, and an interpreter for each thread that runs
 * them. Takes no lock: the owner lets one thread add or flush, or each use the rest under its own number. */
#pragma once

#include <sys/queue.h>

#include "node/base/hasher.h"
#include "node/scripting/interpreter.h"
#include "node/scripting/sha1.h"
#include "node/scripting/shebang.h"

struct script_cache;

/* Lasts until the next addition or flush. */
struct script {
    struct sha1 digest;
    enum script_flags flags;
    struct bytes source;

    /* For the cache alone. */
    bool is_pinned;
    _Atomic uint64_t last_use;
    uint64_t hashes[2];
    LIST_ENTRY(script) in_bucket[2], in_evictable;
    lua_handle compiled[]; /* By thread. */
};

struct script_cache_summary {
    size_t script_count, source_bytes, lua_bytes;
    uint64_t evicted_count;
};

/* The caller owns the result. It borrows the hasher. */
struct script_cache *script_cache_create(const struct hasher *hasher, size_t thread_count);
void script_cache_destroy(struct script_cache *cache);
void script_cache_flush(struct script_cache *cache);

/* Finds or compiles it. Of the scripts that are not pinned, only those used last are kept. Returns NULL after
 * replying with an error. */
struct script *script_cache_add(struct script_cache *cache, size_t thread, struct bytes source, bool pins,
                                size_t max_memory_bytes, struct reply *reply);

/* NULL if there is none. */
struct script *script_cache_find_digest(const struct script_cache *cache, struct bytes digest);
struct script *script_cache_find_source(const struct script_cache *cache, struct bytes source);

void script_cache_run(struct script_cache *cache, size_t thread, struct script *script,
                      const struct script_run *run, struct reply *reply);
void script_cache_reset_statistics(struct script_cache *cache);
struct script_cache_summary script_cache_summarize(const struct script_cache *cache);
