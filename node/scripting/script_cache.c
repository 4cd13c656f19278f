#include "node/scripting/script_cache.h"

#include <stdatomic.h>

#include "node/base/memory.h"

enum { BUCKET_COUNT = 4096, MAX_EVICTABLE_SCRIPTS = 500 };

/* Finding a script by its source spares EVAL the digest. */
enum index { BY_DIGEST, BY_SOURCE, INDEX_COUNT };

LIST_HEAD(script_list, script);

struct thread_part {
    _Alignas(CACHE_LINE_BYTES) struct interpreter *interpreter; /* NULL until it is needed. */
    _Atomic size_t lua_bytes;
};

struct script_cache {
    const struct hasher *hasher;
    struct script_list buckets[INDEX_COUNT][BUCKET_COUNT], evictable;
    size_t count, evictable_count, source_bytes;
    uint64_t additions, evicted_count;
    size_t thread_count;
    struct thread_part threads[];
};

struct script_cache *script_cache_create(const struct hasher *hasher, size_t thread_count) {
    size_t size = sizeof(struct script_cache) + thread_count * sizeof(struct thread_part);
    struct script_cache *cache = memset(memory_allocate_lines(size), 0, size);
    cache->hasher = hasher;
    cache->thread_count = thread_count;
    return cache;
}

static void remove_script(struct script_cache *cache, struct script *script) {
    for (size_t i = 0; i < cache->thread_count; i++)
        if (script->compiled[i] != NO_HANDLE)
            interpreter_forget(cache->threads[i].interpreter, script->compiled[i]);
    LIST_REMOVE(script, in_bucket[BY_DIGEST]);
    LIST_REMOVE(script, in_bucket[BY_SOURCE]);
    if (!script->is_pinned) {
        LIST_REMOVE(script, in_evictable);
        cache->evictable_count--;
    }
    cache->count--;
    cache->source_bytes -= script->source.size;
    free((void *)script->source.data);
    free(script);
}

void script_cache_flush(struct script_cache *cache) {
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (struct script *next = LIST_FIRST(&cache->buckets[BY_DIGEST][i]); next != NULL;) {
            struct script *script = next;
            next = LIST_NEXT(script, in_bucket[BY_DIGEST]);
            remove_script(cache, script);
        }
    }
    for (struct thread_part *part = cache->threads; part < cache->threads + cache->thread_count; part++) {
        if (part->interpreter != NULL)
            interpreter_destroy(part->interpreter);
        part->interpreter = NULL;
        part->lua_bytes = 0;
    }
}

void script_cache_destroy(struct script_cache *cache) {
    script_cache_flush(cache);
    free(cache);
}

static struct bytes key_of(const struct script *script, enum index index) {
    return index == BY_DIGEST ? (struct bytes){script->digest.text, SHA1_TEXT_BYTES} : script->source;
}

static struct script *find(const struct script_cache *cache, enum index index, struct bytes key) {
    uint64_t hash = hasher_hash(cache->hasher, key);
    struct script *script;
    LIST_FOREACH (script, &cache->buckets[index][hash % BUCKET_COUNT], in_bucket[index])
        if (script->hashes[index] == hash && bytes_equal(key_of(script, index), key))
            break;
    return script;
}

struct script *script_cache_find_digest(const struct script_cache *cache, struct bytes digest) {
    struct script *script = find(cache, BY_DIGEST, digest);
    if (script != NULL || digest.size != SHA1_TEXT_BYTES)
        return script;
    char lower_case[SHA1_TEXT_BYTES];
    for (size_t i = 0; i < SHA1_TEXT_BYTES; i++)
        lower_case[i] = (char)(digest.data[i] >= 'A' ? digest.data[i] | 0x20 : digest.data[i]);
    return find(cache, BY_DIGEST, (struct bytes){lower_case, SHA1_TEXT_BYTES});
}

struct script *script_cache_find_source(const struct script_cache *cache, struct bytes source) {
    return find(cache, BY_SOURCE, source);
}

static lua_handle compile(struct thread_part *part, struct bytes source, size_t max_memory_bytes,
                          struct reply *reply) {
    if (part->interpreter == NULL)
        part->interpreter = interpreter_create(DIALECT_SCRIPT);
    return interpreter_compile(part->interpreter, shebang_skip(source), max_memory_bytes, reply);
}

/* Time is counted in additions, so a script in steady use is not written to, and threads can share it. */
static void touch(const struct script_cache *cache, struct script *script) {
    if (script->last_use != cache->additions)
        script->last_use = cache->additions;
}

static void evict_one(struct script_cache *cache) {
    struct script *oldest = LIST_FIRST(&cache->evictable);
    struct script *script;
    LIST_FOREACH (script, &cache->evictable, in_evictable)
        if (script->last_use <= oldest->last_use)
            oldest = script;
    remove_script(cache, oldest);
    cache->evicted_count++;
}

static struct script *insert(struct script_cache *cache, struct bytes source, enum script_flags flags) {
    struct script *script = memory_allocate_zeroed(sizeof *script + cache->thread_count * sizeof(lua_handle));
    script->digest = sha1_of(source);
    script->flags = flags;
    script->source = (struct bytes){memory_copy_text(source), source.size};
    for (enum index index = 0; index < INDEX_COUNT; index++) {
        uint64_t hash = script->hashes[index] = hasher_hash(cache->hasher, key_of(script, index));
        LIST_INSERT_HEAD(&cache->buckets[index][hash % BUCKET_COUNT], script, in_bucket[index]);
    }
    LIST_INSERT_HEAD(&cache->evictable, script, in_evictable);
    cache->count++;
    cache->evictable_count++;
    cache->source_bytes += source.size;
    script->last_use = ++cache->additions;
    return script;
}

struct script *script_cache_add(struct script_cache *cache, size_t thread, struct bytes source, bool pins,
                                size_t max_memory_bytes, struct reply *reply) {
    struct script *script = find(cache, BY_SOURCE, source);
    if (script == NULL) {
        enum script_flags flags;
        if (!shebang_of_script(source, &flags, reply))
            return NULL;
        lua_handle compiled = compile(&cache->threads[thread], source, max_memory_bytes, reply);
        if (compiled == NO_HANDLE)
            return NULL;
        if (!pins && cache->evictable_count == MAX_EVICTABLE_SCRIPTS)
            evict_one(cache);
        script = insert(cache, source, flags);
        script->compiled[thread] = compiled;
    }
    if (pins && !script->is_pinned) {
        script->is_pinned = true;
        LIST_REMOVE(script, in_evictable);
        cache->evictable_count--;
    }
    return script;
}

void script_cache_run(struct script_cache *cache, size_t thread, struct script *script,
                      const struct script_run *run, struct reply *reply) {
    struct thread_part *part = &cache->threads[thread];
    touch(cache, script);
    if (script->compiled[thread] == NO_HANDLE)
        script->compiled[thread] = compile(part, script->source, run->max_memory_bytes, reply);
    if (script->compiled[thread] != NO_HANDLE)
        interpreter_run(part->interpreter, script->compiled[thread], run, reply);
    atomic_store_explicit(&part->lua_bytes, interpreter_bytes(part->interpreter), memory_order_relaxed);
}

struct script_cache_summary script_cache_summarize(const struct script_cache *cache) {
    struct script_cache_summary summary = {cache->count, cache->source_bytes, 0, cache->evicted_count};
    for (size_t i = 0; i < cache->thread_count; i++)
        summary.lua_bytes += cache->threads[i].lua_bytes;
    return summary;
}

void script_cache_reset_statistics(struct script_cache *cache) {
    cache->evicted_count = 0;
}
