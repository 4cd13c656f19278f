#include "node/server/import.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/rdb/file.h"
#include "node/scripting/catalog.h"
#include "node/server/access.h"
#include "node/server/server.h"
#include "node/store/snapshot.h"

/* Returns false with errno set. An empty file is not mapped. */
static bool map_file(const char *path, struct bytes *content) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    struct stat status;
    *content = BYTES("");
    bool is_mapped = fstat(file, &status) == 0;
    if (is_mapped && status.st_size > 0) {
        content->size = (size_t)status.st_size;
        content->data = mmap(NULL, content->size, PROT_READ, MAP_PRIVATE, file, 0);
        is_mapped = content->data != MAP_FAILED;
    }
    int error = errno;
    close(file);
    errno = error;
    return is_mapped;
}

static bool read_file(struct rdb_import *import, const char *path) {
    struct bytes content;
    if (!map_file(path, &content)) {
        buffer_printf(&import->problem, "it cannot be read: %s", strerrordesc_np(errno));
        return false;
    }
    bool is_read = rdb_import(import, content);
    if (content.size > 0)
        munmap((void *)content.data, content.size);
    return is_read;
}

static void put_library(struct rdb_import *import, struct bytes source) {
    struct change change = {.kind = CHANGE_LIBRARY_PUT, .field = library_name(source), .value = source};
    store_apply(import->store, &change, NULL, import->now_ms);
}

static void describe_refusal(struct bytes source, struct bytes error_reply, struct buffer *problem) {
    struct bytes first_line = {source.data, source.size - shebang_skip(source).size};
    buffer_printf(problem, "the library \"%.*s\" does not load: %.*s", BYTES_SHOWN(first_line),
                  (int)(error_reply.size - strlen("-\r\n")), error_reply.data + 1);
}

/* As FUNCTION LOAD would, so that no function goes missing unnoticed. */
static bool load_libraries(struct server *server, struct rdb_import *import) {
    server_lock(server, LOCK_SHARED);
    size_t max_memory_bytes = (size_t)server->settings.lua_memory_limit;
    server_unlock(server, LOCK_SHARED);
    struct catalog *catalog = catalog_create(store_libraries(import->store), &server->logger);
    struct reply refusal = {.max_bytes = SIZE_MAX};
    bool is_loaded = true;
    for (size_t at = 0; is_loaded && at < import->libraries.size;) {
        struct bytes source = buffer_next_sized(&import->libraries, &at);
        catalog_follow(catalog, max_memory_bytes);
        is_loaded = catalog_check(catalog, &source, 1, INSTALL_BESIDE, &refusal);
        if (is_loaded)
            put_library(import, source);
        else
            describe_refusal(source, buffer_bytes(&refusal.out), &import->problem);
    }
    buffer_release(&refusal.out);
    catalog_destroy(catalog);
    return is_loaded;
}

static bool hand_over(struct store *store, const struct import_request *request) {
    struct snapshot *snapshot = snapshot_open(store, SIZE_MAX);
    enum snapshot_state state = SNAPSHOT_UNFINISHED;
    bool is_kept = true;
    while (is_kept && state == SNAPSHOT_UNFINISHED) {
        struct bytes piece;
        state = snapshot_read(snapshot, &piece);
        is_kept = request->keep_piece(request->context, (struct payload){piece.data, piece.size});
    }
    snapshot_close(snapshot);
    return is_kept && state == SNAPSHOT_FINISHED;
}

bool import_from_redis(struct server *server, struct store *staged, uint64_t now_ms,
                       const struct import_request *request) {
    struct rdb_import import = {
        .store = staged, .now_ms = now_ms, .on_progress = request->on_progress, .context = request->context};
    bool is_read = read_file(&import, request->path) && load_libraries(server, &import);
    if (is_read)
        log_line(
            &server->logger, LOG_NOTICE,
            "read %" PRIu64 " keys and %zu libraries from %s, and left out %" PRIu64 " keys that were due",
            import.key_count, libraries_count(store_libraries(staged)), request->path, import.due_key_count);
    else
        request->refuse(request->context, import.problem.data);
    rdb_import_release(&import);
    return is_read && hand_over(staged, request);
}
