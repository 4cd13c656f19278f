#include "node/store/libraries.h"

#include "node/base/memory.h"

static void release_library(struct libraries *libraries, struct library *library) {
    libraries->bytes -= library->name.size + library->source.size;
    free((void *)library->name.data);
    free((void *)library->source.data);
}

void libraries_release(struct libraries *libraries) {
    for (size_t i = 0; i < libraries_count(libraries); i++)
        release_library(libraries, libraries_at(libraries, i));
    buffer_release(&libraries->list);
}

/* Where the name is, or would be. */
static size_t place_of(const struct libraries *libraries, struct bytes name) {
    size_t low = 0;
    for (size_t high = libraries_count(libraries); low < high;) {
        size_t middle = (low + high) / 2;
        if (bytes_compare(libraries_at(libraries, middle)->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct library *libraries_find(const struct libraries *libraries, struct bytes name) {
    size_t place = place_of(libraries, name);
    bool is_there =
        place < libraries_count(libraries) && bytes_equal(libraries_at(libraries, place)->name, name);
    return is_there ? libraries_at(libraries, place) : NULL;
}

void libraries_remove(struct libraries *libraries, struct bytes name) {
    if (libraries_find(libraries, name) == NULL)
        return;
    size_t place = place_of(libraries, name);
    struct library *library = libraries_at(libraries, place);
    release_library(libraries, library);
    libraries->list.size -= sizeof *library;
    memmove(library, library + 1, (libraries_count(libraries) - place) * sizeof *library);
    libraries->version++;
}

void libraries_put(struct libraries *libraries, struct bytes name, struct bytes source) {
    libraries_remove(libraries, name);
    size_t place = place_of(libraries, name);
    size_t later_count = libraries_count(libraries) - place;
    struct library *library = BUFFER_PUSH(&libraries->list, struct library) - later_count;
    memmove(library + 1, library, later_count * sizeof *library);
    *library = (struct library){
        {memory_copy_text(name), name.size}, {memory_copy_text(source), source.size}, ++libraries->version};
    libraries->bytes += name.size + source.size;
}

void libraries_adopt(struct libraries *libraries, struct libraries *staged) {
    struct libraries replaced = *libraries;
    *libraries = *staged;
    *staged = replaced;
    libraries->version = replaced.version + 1;
    for (size_t i = 0; i < libraries_count(libraries); i++)
        libraries_at(libraries, i)->version = ++libraries->version;
}
