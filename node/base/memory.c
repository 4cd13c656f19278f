#include "node/base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include "node/base/macros.h"

#ifdef LAPSE_JEMALLOC
#include <jemalloc/jemalloc.h>

/* Huge pages spare a lookup its TLB misses, and cost nothing here because lapse never forks. Larger slabs
 * shrink the allocator's records per key. Freed pages go back to the system within a second, from a
 * background thread. */
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): jemalloc declares it so.
__attribute__((used)) const char *malloc_conf =
    "thp:always,slab_sizes:1-512:8,tcache_max:262144,tcache_nslots_large:128,"
    "dirty_decay_ms:500,background_thread:true,max_background_threads:1";

static void ask_allocator(struct memory_usage *usage) {
    uint64_t refresh = 1;
    mallctl("epoch", NULL, NULL, &refresh, sizeof refresh);
    mallctl("stats.allocated", &usage->allocated_bytes, &(size_t){sizeof(size_t)}, NULL, 0);
    usage->allocator = "jemalloc";
}

void memory_free_sized(void *block, size_t size) {
    sdallocx(block, size, 0);
}
#else
static void ask_allocator(struct memory_usage *usage) {
    usage->allocator = "libc";
}

void memory_free_sized(void *block, size_t size) {
    (void)size;
    free(block);
}
#endif

static void *checked(void *block, size_t size) {
    if (UNLIKELY(block == NULL)) {
        fprintf(stderr, "lapse: out of memory while allocating %zu bytes\n", size);
        abort();
    }
    return block;
}

void *memory_allocate(size_t size) {
    return checked(malloc(size > 0 ? size : 1), size);
}

void *memory_allocate_zeroed(size_t size) {
    return checked(calloc(1, size > 0 ? size : 1), size);
}

void *memory_allocate_lines(size_t size) {
    return checked(aligned_alloc(CACHE_LINE_BYTES, size), size);
}

void *memory_resize(void *block, size_t size) {
    return checked(realloc(block, size > 0 ? size : 1), size);
}

char *memory_copy_text(struct bytes bytes) {
    char *text = memory_allocate(bytes.size + 1);
    memcpy(text, bytes.data, bytes.size);
    text[bytes.size] = '\0';
    return text;
}

static size_t resident_bytes(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    if (file == NULL)
        return 0;
    const char *second_field = fgets(line, sizeof line, file) != NULL ? strchr(line, ' ') : NULL;
    fclose(file);
    return second_field != NULL ? strtoul(second_field, NULL, 10) * (size_t)getpagesize() : 0;
}

struct memory_usage memory_usage(void) {
    struct memory_usage usage = {.resident_bytes = resident_bytes()};
    ask_allocator(&usage);
    return usage;
}
