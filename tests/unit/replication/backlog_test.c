#include "replication/backlog.h"

#include <string.h>

#include "tests/unit/unit.h"

enum { LIMIT_BYTES = 100000, MAX_PAYLOAD_BYTES = 3 * LIMIT_BYTES };

/* Leaves the whole record in bytes. */
static size_t append(struct backlog *backlog, size_t payload_size, uint8_t *bytes) {
    uint8_t *payload = bytes + RECORD_HEADER_BYTES;
    for (size_t i = 0; i < payload_size; i++)
        payload[i] = (uint8_t)(i % 251 + payload_size);
    record_write_header(&(struct record){RECORD_CHANGES, 7, payload, payload_size}, bytes);
    backlog_append(backlog, bytes, payload);
    return record_size(bytes);
}

static void holds_whole_records_and_just_over_its_limit(void **state) {
    (void)state;
    static uint8_t bytes[2 * LIMIT_BYTES];
    struct backlog *backlog = backlog_create(LIMIT_BYTES);
    backlog_restart(backlog, 12345);
    for (size_t i = 0; i < 300; i++) {
        append(backlog, i * 7919 % 20000, bytes);
        uint64_t start = backlog_start(backlog);
        size_t held = backlog_end(backlog) - start;
        assert_in_range(held, start > 12345 ? LIMIT_BYTES : 0, LIMIT_BYTES + 20000 + RECORD_HEADER_BYTES);
        assert_false(backlog_read(backlog, start - 1, bytes, 1));
        assert_true(backlog_read(backlog, start, bytes, held));
        for (size_t done = 0; done < held; done += record_size(bytes + done))
            assert_int_equal(record_check(bytes + done, held - done), RECORD_SOUND);
    }
    assert_in_range(backlog_memory_bytes(backlog), LIMIT_BYTES, 3 * LIMIT_BYTES);
    backlog_destroy(backlog);
}

static void one_huge_record_pushes_nothing_out(void **state) {
    (void)state;
    static uint8_t bytes[RECORD_HEADER_BYTES + MAX_PAYLOAD_BYTES];
    struct backlog *backlog = backlog_create(LIMIT_BYTES);
    append(backlog, 10, bytes);
    append(backlog, MAX_PAYLOAD_BYTES, bytes);
    append(backlog, 10, bytes);
    assert_int_equal(backlog_start(backlog), 0);
    append(backlog, LIMIT_BYTES / 2, bytes);
    append(backlog, LIMIT_BYTES / 2, bytes);
    assert_true(backlog_start(backlog) > MAX_PAYLOAD_BYTES);
    backlog_destroy(backlog);
}

static void what_is_unwritten_is_kept_beyond_the_limit(void **state) {
    (void)state;
    static uint8_t bytes[LIMIT_BYTES];
    struct backlog *backlog = backlog_create(LIMIT_BYTES);
    uint64_t written = append(backlog, 10, bytes);
    backlog_set_limit(backlog, LIMIT_BYTES, written);
    for (size_t i = 0; i < 10; i++)
        append(backlog, LIMIT_BYTES / 2, bytes);
    assert_int_equal(backlog_start(backlog), written);
    struct iovec runs[2];
    assert_int_equal(backlog_lend(backlog, written, backlog_end(backlog), runs, 2), 2);
    assert_memory_equal(runs[0].iov_base, bytes, record_size(bytes));
    backlog_set_limit(backlog, LIMIT_BYTES, backlog_end(backlog));
    assert_in_range(backlog_memory_bytes(backlog), LIMIT_BYTES, 3 * LIMIT_BYTES);
    backlog_destroy(backlog);
}

static void any_damaged_or_missing_byte_of_a_record_is_noticed(void **state) {
    (void)state;
    uint8_t bytes[RECORD_HEADER_BYTES + 5];
    memset(bytes, 'x', sizeof bytes);
    record_write_header(&(struct record){RECORD_CHANGES, 7, bytes + RECORD_HEADER_BYTES, 5}, bytes);
    for (size_t i = 0; i < sizeof bytes; i++) {
        assert_int_equal(record_check(bytes, i), RECORD_INCOMPLETE);
        bytes[i] ^= 1;
        assert_int_equal(record_check(bytes, sizeof bytes), RECORD_DAMAGED);
        bytes[i] ^= 1;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_whole_records_and_just_over_its_limit),
        cmocka_unit_test(one_huge_record_pushes_nothing_out),
        cmocka_unit_test(what_is_unwritten_is_kept_beyond_the_limit),
        cmocka_unit_test(any_damaged_or_missing_byte_of_a_record_is_noticed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
