#include "node/scripting/catalog.h"

#include "node/base/memory.h"

/* A library that is in the store has been accepted, perhaps by a faster machine. */
enum { MAX_CHECK_MS = 500, MAX_RELOAD_MS = 10 * MAX_CHECK_MS };

struct loaded {
    uint64_t version;
    struct buffer functions; /* of struct function */
};

struct catalog {
    const struct libraries *libraries;
    struct logger *logger;
    struct interpreter *interpreter; /* NULL until it is needed. */
    size_t max_memory_bytes;
    uint64_t version;
    struct buffer loaded; /* of struct loaded, in the order of the libraries */
    struct buffer index;  /* of const struct function *, by name */
};

struct catalog *catalog_create(const struct libraries *libraries, struct logger *logger) {
    struct catalog *catalog = memory_allocate(sizeof *catalog);
    *catalog = (struct catalog){.libraries = libraries, .logger = logger};
    return catalog;
}

static void unload_all(struct catalog *catalog, struct buffer *list) {
    for (size_t i = 0; i < BUFFER_COUNT(list, struct loaded); i++)
        library_unload(catalog->interpreter, &BUFFER_ITEMS(list, struct loaded)[i].functions);
    buffer_release(list);
}

void catalog_destroy(struct catalog *catalog) {
    unload_all(catalog, &catalog->loaded);
    if (catalog->interpreter != NULL)
        interpreter_destroy(catalog->interpreter);
    buffer_release(&catalog->index);
    free(catalog);
}

static bool load(struct catalog *catalog, struct bytes source, uint64_t max_cpu_ms, struct loaded *loaded,
                 struct reply *reply) {
    if (catalog->interpreter == NULL)
        catalog->interpreter = interpreter_create(DIALECT_FUNCTION);
    return library_load(catalog->interpreter, source,
                        (struct library_limits){catalog->max_memory_bytes, max_cpu_ms}, catalog->logger,
                        &loaded->functions, reply);
}

static void add_to_index(struct buffer *index, const struct loaded *loaded) {
    for (size_t i = 0; i < BUFFER_COUNT(&loaded->functions, struct function); i++)
        *BUFFER_PUSH(index, const struct function *) = &BUFFER_ITEMS(&loaded->functions, struct function)[i];
}

static const char *name_in(const void *slot) {
    return (*(const struct function *const *)slot)->name;
}

static int compare_functions(const void *a, const void *b) {
    return strcasecmp(name_in(a), name_in(b));
}

static void sort(struct buffer *list, size_t item_size, int (*compare)(const void *, const void *)) {
    if (list->size > 0)
        qsort(list->data, list->size / item_size, item_size, compare);
}

static void *search(const void *key, const struct buffer *list, size_t item_size,
                    int (*compare)(const void *, const void *)) {
    return list->size > 0 ? bsearch(key, list->data, list->size / item_size, item_size, compare) : NULL;
}

static int compare_versions(const void *a, const void *b) {
    uint64_t first = ((const struct loaded *)a)->version;
    uint64_t second = ((const struct loaded *)b)->version;
    return (first > second) - (first < second);
}

static void reload(struct catalog *catalog, const struct library *library, struct loaded *loaded) {
    struct reply problem = {.max_bytes = SIZE_MAX};
    if (!load(catalog, library->source, MAX_RELOAD_MS, loaded, &problem))
        log_line(catalog->logger, LOG_WARNING,
                 "library %.*s does not load here, so its functions are missing: %.*s (hint: FUNCTION LOAD "
                 "REPLACE)",
                 BYTES_SHOWN(library->name), (int)(problem.out.size - strlen("-\r\n")), problem.out.data + 1);
    buffer_release(&problem.out);
}

void catalog_follow(struct catalog *catalog, size_t max_memory_bytes) {
    catalog->max_memory_bytes = max_memory_bytes;
    if (catalog->version == catalog->libraries->version)
        return;
    catalog->version = catalog->libraries->version;
    struct buffer old = catalog->loaded;
    sort(&old, sizeof(struct loaded), compare_versions);
    catalog->loaded = (struct buffer){0};
    catalog->index.size = 0;
    for (size_t i = 0; i < libraries_count(catalog->libraries); i++) {
        const struct library *library = libraries_at(catalog->libraries, i);
        struct loaded *loaded = BUFFER_PUSH(&catalog->loaded, struct loaded);
        *loaded = (struct loaded){.version = library->version};
        struct loaded *kept = search(loaded, &old, sizeof *loaded, compare_versions);
        if (kept != NULL) {
            loaded->functions = kept->functions;
            kept->functions = (struct buffer){0};
        } else {
            reload(catalog, library, loaded);
        }
        add_to_index(&catalog->index, loaded);
    }
    unload_all(catalog, &old);
    sort(&catalog->index, sizeof(struct function *), compare_functions);
}

/* Loads them aside, and lists their names. */
static bool try_sources(struct catalog *catalog, const struct bytes *sources, size_t count,
                        enum install_mode mode, struct buffer *trials, struct libraries *names,
                        struct reply *reply) {
    for (size_t i = 0; i < count; i++) {
        struct bytes name = library_name(sources[i]);
        if (libraries_find(names, name) != NULL ||
            (mode == INSTALL_BESIDE && libraries_find(catalog->libraries, name) != NULL)) {
            reply_error(reply, "ERR Library '%.*s' already exists", BYTES_SHOWN(name));
            return false;
        }
        libraries_put(names, name, BYTES(""));
        struct loaded *trial = BUFFER_PUSH(trials, struct loaded);
        *trial = (struct loaded){0};
        if (!load(catalog, sources[i], MAX_CHECK_MS, trial, reply))
            return false;
    }
    return true;
}

static bool has_no_clash(struct buffer *index, struct reply *reply) {
    sort(index, sizeof(struct function *), compare_functions);
    const struct function **functions = BUFFER_ITEMS(index, const struct function *);
    for (size_t i = 1; i < BUFFER_COUNT(index, struct function *); i++) {
        if (strcasecmp(functions[i - 1]->name, functions[i]->name) == 0) {
            reply_error(reply, "ERR Function %s already exists", functions[i]->name);
            return false;
        }
    }
    return true;
}

bool catalog_check(struct catalog *catalog, const struct bytes *sources, size_t count, enum install_mode mode,
                   struct reply *reply) {
    struct buffer trials = {0};
    struct buffer index = {0};
    struct libraries names = {0};
    bool is_sound = try_sources(catalog, sources, count, mode, &trials, &names, reply);
    for (size_t i = 0; i < BUFFER_COUNT(&trials, struct loaded); i++)
        add_to_index(&index, &BUFFER_ITEMS(&trials, struct loaded)[i]);
    for (size_t i = 0; mode != INSTALL_INSTEAD && i < libraries_count(catalog->libraries); i++)
        if (libraries_find(&names, libraries_at(catalog->libraries, i)->name) == NULL)
            add_to_index(&index, &BUFFER_ITEMS(&catalog->loaded, struct loaded)[i]);
    is_sound = is_sound && has_no_clash(&index, reply);
    unload_all(catalog, &trials);
    buffer_release(&index);
    libraries_release(&names);
    return is_sound;
}

static int compare_name(const void *key, const void *slot) {
    const struct bytes *name = key;
    size_t size = strlen(name_in(slot));
    int order = strncasecmp(name->data, name_in(slot), name->size < size ? name->size : size);
    return order != 0 ? order : (name->size > size) - (name->size < size);
}

const struct function *catalog_find_function(const struct catalog *catalog, struct bytes name) {
    const struct function **slot =
        (const struct function **)search(&name, &catalog->index, sizeof(struct function *), compare_name);
    return slot != NULL ? *slot : NULL;
}

const struct function *catalog_functions_of(const struct catalog *catalog, const struct library *library,
                                            size_t *count) {
    const struct loaded *loaded =
        BUFFER_ITEMS(&catalog->loaded, struct loaded) + (library - libraries_at(catalog->libraries, 0));
    *count = BUFFER_COUNT(&loaded->functions, struct function);
    return BUFFER_ITEMS(&loaded->functions, struct function);
}

size_t catalog_function_count(const struct catalog *catalog) {
    return BUFFER_COUNT(&catalog->index, struct function *);
}

void catalog_run(struct catalog *catalog, const struct function *function, const struct script_run *run,
                 struct reply *reply) {
    interpreter_run(catalog->interpreter, function->callback, run, reply);
}
