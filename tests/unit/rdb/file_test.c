/* The files are those that real servers wrote for the system tests. */
#include "node/rdb/file.h"

#include <glob.h>
#include <stdio.h>

#include "node/base/memory.h"
#include "node/rdb/crc64.h"
#include "node/rdb/format.h"
#include "tests/unit/unit.h"

enum { DATABASES = 4, NOW_MS = 1000000, MAX_FILE_BYTES = 1 << 16, HEADER_BYTES = 9 };

struct trial {
    struct hasher hasher;
    struct worker *reclaimer;
    struct buffer offsets; /* Of size_t: just past the first byte of each record. */
};

static bool note_record(void *context, uint64_t read_bytes) {
    *BUFFER_PUSH((struct buffer *)context, size_t) = read_bytes;
    return true;
}

/* Reads from an allocation of the exact size, so that a sanitizer sees any step past its end. */
static bool imports(struct trial *trial, struct bytes file, struct buffer *offsets) {
    char *copy = memcpy(memory_allocate(file.size > 0 ? file.size : 1), file.data, file.size);
    struct store_options options = {
        .database_count = DATABASES, .hasher = &trial->hasher, .reclaimer = trial->reclaimer};
    struct rdb_import import = {.store = store_create(&options),
                                .now_ms = NOW_MS,
                                .on_progress = offsets != NULL ? note_record : NULL,
                                .context = offsets};
    bool is_imported = rdb_import(&import, (struct bytes){copy, file.size});
    assert_true(is_imported || bytes_start_with(buffer_bytes(&import.problem), BYTES("at byte ")));
    store_destroy(import.store);
    rdb_import_release(&import);
    free(copy);
    return is_imported;
}

/* One record makes a file of its own, so that the work does not grow with the square of the whole. */
static void maltreat_record(struct trial *trial, struct bytes header, struct bytes record) {
    struct buffer file = {0};
    buffer_append(&file, header);
    buffer_append(&file, record);
    *BUFFER_PUSH(&file, unsigned char) = RDB_END;
    uint64_t checksum = htole64(crc64(buffer_bytes(&file)));
    buffer_append(&file, (struct bytes){(const char *)&checksum, sizeof checksum});
    assert_true(imports(trial, buffer_bytes(&file), NULL));
    for (size_t at = header.size; at < header.size + record.size; at++) {
        assert_false(imports(trial, (struct bytes){file.data, at}, NULL));
        /* The checksum comes last, so the reader meets all of the damage. */
        char sound = file.data[at];
        file.data[at] = (char)(sound ^ 1 << (at + record.size) % 8);
        assert_false(imports(trial, buffer_bytes(&file), NULL));
        file.data[at] = sound;
    }
    buffer_release(&file);
}

static void maltreat_file(struct trial *trial, const char *path) {
    char content[MAX_FILE_BYTES];
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    size_t size = fread(content, 1, sizeof content, stream);
    assert_int_equal(fclose(stream), 0);
    trial->offsets.size = 0;
    assert_true(imports(trial, (struct bytes){content, size}, &trial->offsets));
    note_record(&trial->offsets, size - RDB_CHECKSUM_BYTES);
    const size_t *offsets = BUFFER_ITEMS(&trial->offsets, size_t);
    for (size_t i = 1; i < BUFFER_COUNT(&trial->offsets, size_t); i++)
        maltreat_record(trial, (struct bytes){content, HEADER_BYTES},
                        (struct bytes){content + offsets[i - 1] - 1, offsets[i] - offsets[i - 1]});
    for (size_t cut = 1; cut <= RDB_CHECKSUM_BYTES + 1; cut++)
        assert_false(imports(trial, (struct bytes){content, size - cut}, NULL));
}

static void a_file_that_is_cut_or_damaged_at_any_byte_is_refused(void **state) {
    (void)state;
    struct trial trial = {.reclaimer = worker_create("reclaimer")};
    trial.hasher = hasher_from_seed(1);
    glob_t files;
    assert_int_equal(glob(RECORDINGS "/*.rdb", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        maltreat_file(&trial, files.gl_pathv[i]);
    globfree(&files);
    buffer_release(&trial.offsets);
    worker_destroy(trial.reclaimer);
}

static void the_checksum_has_its_published_check_value(void **state) {
    (void)state;
    assert_int_equal(crc64(BYTES("123456789")), 0xe9c6d914c4b8d9ca);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_is_cut_or_damaged_at_any_byte_is_refused),
        cmocka_unit_test(the_checksum_has_its_published_check_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
