/* A folder of a snapshot and three segments, cut and damaged at every byte. */
#include "replication/disk/recovery.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/folders.h"
#include "tests/unit/unit.h"

/* Each record holds one letter. The snapshot has "ab" and ends inside the first segment. */
enum { RECORD_BYTES = RECORD_HEADER_BYTES + 1, SEGMENT_BYTES = 3 * RECORD_BYTES, SEGMENTS = 3, VOLUME = 2 };
static const char letters[] = "abcdefghi";

struct fixture {
    struct folder folder;
    char read[sizeof letters + 1];
    struct problem problem;
    bool was_torn;
};

static struct label label_of(enum file_kind kind, uint64_t offset) {
    return (struct label){kind, VOLUME, offset,
                          .lineage.history = history_begin((struct id){{1}}, (struct id){{2}}),
                          .is_sealed = kind == FILE_STATE};
}

static struct file_name segment(size_t index) {
    return segment_name((struct segment_id){VOLUME, index * SEGMENT_BYTES});
}

static void add_record(struct spool *bytes, enum record_kind kind, const void *payload, size_t size) {
    uint8_t header[RECORD_HEADER_BYTES];
    record_write_header(&(struct record){kind, 7, payload, size}, header);
    spool_append(bytes, header, sizeof header);
    spool_append(bytes, payload, size);
}

static struct spool file_of(struct label label, const char *text, size_t count) {
    struct spool bytes = {0};
    label_encode_preamble(&bytes);
    label_encode(label.kind == FILE_SNAPSHOT ? &(struct label){.kind = FILE_SNAPSHOT} : &label, &bytes);
    for (size_t i = 0; i < count; i++)
        add_record(&bytes, RECORD_CHANGES, text + i, 1);
    if (label.kind == FILE_SNAPSHOT)
        label_encode(&label, &bytes);
    return bytes;
}

static struct spool segment_bytes(size_t index) {
    return file_of(label_of(FILE_SEGMENT, index * SEGMENT_BYTES), letters + 3 * index, 3);
}

static struct spool snapshot_bytes(void) {
    return file_of(label_of(FILE_SNAPSHOT, 2 * RECORD_BYTES), letters, 2);
}

static struct spool state_bytes(size_t sealing_index) {
    return file_of(label_of(FILE_STATE, sealing_index * SEGMENT_BYTES), "", 0);
}

static void put(const struct fixture *fixture, const char *name, const void *bytes, size_t size) {
    folder_remove(&fixture->folder, name); /* Some file systems flush a file that is rewritten in place. */
    int file = open(folder_path_of(&fixture->folder, name).text, O_WRONLY | O_CREAT, 0600);
    assert_true(file >= 0 && file_write(file, bytes, size));
    close(file);
}

static void put_whole(const struct fixture *fixture, const char *name, struct spool bytes) {
    put(fixture, name, bytes.data, bytes.size);
    spool_release(&bytes);
}

static bool exists(const struct fixture *fixture, const char *name) {
    return access(folder_path_of(&fixture->folder, name).text, F_OK) == 0;
}

static int set_up(void **state) {
    struct fixture *fixture = *state = calloc(1, sizeof *fixture);
    snprintf(fixture->folder.path, sizeof fixture->folder.path, "recovery-XXXXXX");
    assert_non_null(mkdtemp(fixture->folder.path));
    put_whole(fixture, STATE_NAME, state_bytes(SEGMENTS - 1));
    put_whole(fixture, SNAPSHOT_NAME, snapshot_bytes());
    for (size_t i = 0; i < SEGMENTS; i++)
        put_whole(fixture, segment(i).text, segment_bytes(i));
    return 0;
}

static int tear_down(void **state) {
    struct fixture *fixture = *state;
    int failure = remove_folder(fixture->folder.path);
    free(fixture);
    return failure;
}

static const char *note_letter(void *text, const struct record *record) {
    assert_true(strlen(text) < sizeof letters);
    strncat(text, record->payload, 1);
    return NULL;
}

static bool recover(struct fixture *fixture, bool repairs) {
    struct recovery recovery;
    fixture->read[0] = '\0';
    bool opens =
        recovery_open(&recovery, &fixture->folder, &fixture->problem) &&
        recovery_read(&recovery, (struct recovery_visitor){fixture->read, note_letter}, &fixture->problem) &&
        (!repairs || recovery_repair(&recovery, &fixture->problem));
    fixture->was_torn = recovery.torn_bytes > 0;
    if (opens)
        assert_int_equal(recovery.end_offset, strlen(fixture->read) * RECORD_BYTES);
    recovery_close(&recovery);
    return opens;
}

static void assert_opens_with(struct fixture *fixture, size_t letter_count) {
    if (!recover(fixture, false))
        fail_msg("%s", fixture->problem.text);
    assert_int_equal(strlen(fixture->read), letter_count);
    assert_memory_equal(fixture->read, letters, letter_count);
}

static void assert_refused(struct fixture *fixture, const char *words) {
    assert_false(recover(fixture, true));
    if (strstr(fixture->problem.text, words) == NULL || strstr(fixture->problem.text, "hint: ") == NULL)
        fail_msg("no \"%s\" or no hint in: %s", words, fixture->problem.text);
}

static size_t whole_records(struct spool segment_file, size_t size) {
    size_t body = segment_file.size - SEGMENT_BYTES;
    return size < body ? 0 : (size - body) / RECORD_BYTES;
}

static void the_log_takes_over_where_the_snapshot_ends(void **state) {
    assert_opens_with(*state, 9);
    folder_remove(&((struct fixture *)*state)->folder, STATE_NAME);
    assert_opens_with(*state, 9);
}

static void a_last_segment_cut_or_zeroed_from_any_byte_keeps_its_whole_records(void **state) {
    struct spool bytes = segment_bytes(2);
    for (size_t size = bytes.size; size-- > 0;) {
        put(*state, segment(2).text, bytes.data, size);
        assert_opens_with(*state, 6 + whole_records(bytes, size));
        bytes.data[size] = 0;
        put(*state, segment(2).text, bytes.data, bytes.size);
        assert_opens_with(*state, 6 + whole_records(bytes, size));
    }
    spool_release(&bytes);
}

static void a_repair_cuts_the_tear_off_for_good(void **state) {
    struct fixture *fixture = *state;
    struct spool bytes = segment_bytes(2);
    bytes.size--;
    put_whole(fixture, segment(2).text, bytes);
    assert_true(recover(fixture, true) && fixture->was_torn);
    assert_opens_with(fixture, 8);
    assert_false(fixture->was_torn);
}

/* Damages each byte of a range in turn, and then cuts the file there, if asked to. */
static void assert_faults_refused(struct fixture *fixture, const char *name, struct spool bytes, size_t end,
                                  bool cuts) {
    for (size_t i = 0; i < end; i++) {
        bytes.data[i] ^= 0x10;
        put(fixture, name, bytes.data, bytes.size);
        assert_refused(fixture, name);
        assert_refused(fixture, "at byte");
        bytes.data[i] ^= 0x10;
        if (cuts) {
            put(fixture, name, bytes.data, i);
            assert_refused(fixture, fixture->folder.path);
        }
    }
    put_whole(fixture, name, bytes);
    assert_opens_with(fixture, 9);
}

static void any_fault_before_the_tail_is_refused_with_its_place(void **state) {
    struct spool files[] = {state_bytes(2), snapshot_bytes(), segment_bytes(1), segment_bytes(2)};
    assert_faults_refused(*state, STATE_NAME, files[0], files[0].size, true);
    assert_faults_refused(*state, SNAPSHOT_NAME, files[1], files[1].size, true);
    assert_faults_refused(*state, segment(1).text, files[2], files[2].size, true);
    assert_faults_refused(*state, segment(2).text, files[3], files[3].size - RECORD_BYTES, false);
}

static void any_missing_file_of_data_is_refused(void **state) {
    struct fixture *fixture = *state;
    for (size_t i = 0; i < SEGMENTS; i++) {
        folder_remove(&fixture->folder, segment(i).text);
        assert_refused(fixture, i > 0 ? segment(i).text : "is missing");
        put_whole(fixture, segment(i).text, segment_bytes(i));
    }
    folder_remove(&fixture->folder, SNAPSHOT_NAME);
    assert_refused(fixture, "snapshot is missing");
}

static void a_newer_format_or_kind_of_record_is_never_taken_for_a_tear(void **state) {
    struct spool bytes = segment_bytes(2);
    add_record(&bytes, RECORD_LABEL - 1, "?", 1);
    put(*state, segment(2).text, bytes.data, bytes.size);
    assert_refused(*state, "newer kind");
    bytes.data[FILE_MAGIC_BYTES]++;
    put_whole(*state, segment(2).text, bytes);
    assert_refused(*state, "format 2");
}

static void a_snapshot_that_ends_in_another_kind_of_label_is_refused(void **state) {
    struct spool bytes = {0};
    struct label last = label_of(FILE_SEGMENT, 0);
    label_encode_preamble(&bytes);
    label_encode(&(struct label){.kind = FILE_SNAPSHOT}, &bytes);
    label_encode(&last, &bytes);
    put_whole(*state, SNAPSHOT_NAME, bytes);
    assert_refused(*state, "out of place");
}

static void a_record_inside_a_torn_value_is_not_taken_for_one(void **state) {
    struct spool value = segment_bytes(0);
    struct spool bytes = segment_bytes(2);
    add_record(&bytes, RECORD_CHANGES, value.data, value.size);
    spool_release(&value);
    bytes.size--;
    put_whole(*state, segment(2).text, bytes);
    assert_opens_with(*state, 9);
}

static void a_segment_that_was_not_yet_sealed_may_be_torn_anywhere(void **state) {
    struct fixture *fixture = *state;
    put_whole(fixture, STATE_NAME, state_bytes(1));
    struct spool bytes = segment_bytes(1);
    for (size_t size = 0; size < bytes.size; size++) {
        put(fixture, segment(1).text, bytes.data, size);
        assert_opens_with(fixture, 3 + whole_records(bytes, size));
    }
    spool_release(&bytes);
    assert_true(recover(fixture, true));
    struct listing listing;
    assert_true(folder_list(&fixture->folder, &listing, &fixture->problem));
    assert_true(listing.segment_count == 2 && listing.tail_count == 1);
    listing_release(&listing);
}

static void an_earlier_volume_is_never_replayed_and_leftovers_go(void **state) {
    struct fixture *fixture = *state;
    struct label label = label_of(FILE_SNAPSHOT, 2 * RECORD_BYTES);
    label.volume++;
    put_whole(fixture, SNAPSHOT_NAME, file_of(label, letters, 2));
    put(fixture, "draft-snapshot", "x", 1);
    assert_true(recover(fixture, true));
    assert_string_equal(fixture->read, "ab");
    assert_false(exists(fixture, segment(0).text) || exists(fixture, "draft-snapshot"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_log_takes_over_where_the_snapshot_ends),
        TEST(a_last_segment_cut_or_zeroed_from_any_byte_keeps_its_whole_records),
        TEST(a_repair_cuts_the_tear_off_for_good),
        TEST(any_fault_before_the_tail_is_refused_with_its_place),
        TEST(any_missing_file_of_data_is_refused),
        TEST(a_newer_format_or_kind_of_record_is_never_taken_for_a_tear),
        TEST(a_snapshot_that_ends_in_another_kind_of_label_is_refused),
        TEST(a_record_inside_a_torn_value_is_not_taken_for_one),
        TEST(a_segment_that_was_not_yet_sealed_may_be_torn_anywhere),
        TEST(an_earlier_volume_is_never_replayed_and_leftovers_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
