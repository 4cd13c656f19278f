#include "node/resp/request.h"

#include "node/base/memory.h"
#include "tests/unit/unit.h"

static const struct request_limits trusted = {.max_bulk_bytes = MEGABYTE};
static const struct request_limits stranger = {.max_bulk_bytes = MEGABYTE, .is_unauthenticated = true};

/* Feeds the input in steps, each from memory of exactly its size. Gives "[arg][arg]" or the problem. */
static void assert_outcome(struct bytes input, size_t step, const struct request_limits *limits,
                           const char *expected) {
    struct request_progress progress = {0};
    struct request_arguments arguments = {0};
    struct request_result result = {.status = REQUEST_INCOMPLETE};
    struct buffer outcome = {0};
    for (size_t size = 0; size < input.size && result.status == REQUEST_INCOMPLETE;) {
        size = size + step < input.size ? size + step : input.size;
        char *copy = memcpy(memory_allocate(size), input.data, size);
        request_parse((struct bytes){copy, size}, limits, &progress, &arguments, &result);
        for (size_t i = 0; i < BUFFER_COUNT(&arguments.list, struct bytes); i++)
            buffer_printf(&outcome, "[%.*s]", BYTES_SHOWN(BUFFER_ITEMS(&arguments.list, struct bytes)[i]));
        free(copy);
    }
    if (result.status == REQUEST_COMPLETE)
        assert_int_equal(result.size, input.size);
    const char *endings[] = {
        [REQUEST_COMPLETE] = "", [REQUEST_INCOMPLETE] = "...", [REQUEST_MALFORMED] = result.problem};
    buffer_printf(&outcome, "%s", endings[result.status]);
    assert_string_equal(outcome.data, expected);
    buffer_release(&outcome);
    request_arguments_release(&arguments);
}

static void assert_parses(const char *input, const struct request_limits *limits, const char *expected) {
    for (size_t step = 1; step <= strlen(input); step++)
        assert_outcome(bytes_from_text(input), step, limits, expected);
}

static void a_request_parses_alike_however_it_is_cut(void **state) {
    (void)state;
    assert_parses("*3\r\n$3\r\nSET\r\n$0\r\n\r\n$12\r\ntwo\r\nlines\r\n\r\n", &trusted,
                  "[SET][][two\r\nlines\r\n]");
    assert_parses("set  k \"a b\\x21\"\r\n", &trusted, "[set][k][a b!]");
    assert_parses("PING\n", &trusted, "[PING]");
}

static void an_empty_request_has_no_arguments(void **state) {
    (void)state;
    assert_parses("\r\n", &trusted, "");
    assert_parses("*0\r\n", &trusted, "");
    assert_parses("*-10\r\n", &trusted, "");
}

static void a_stated_length_is_only_waited_for(void **state) {
    (void)state;
    assert_parses("*2147483647\r\n$1048576\r\nabc", &trusted, "...");
}

static void a_malformed_request_is_named(void **state) {
    (void)state;
    assert_parses("*2147483648\r\n", &trusted, "invalid multibulk length");
    assert_parses("*18446744073709551617\r\n", &trusted, "invalid multibulk length");
    assert_parses("*\r\n", &trusted, "invalid multibulk length");
    assert_parses("*1\rx", &trusted, "invalid multibulk length");
    assert_parses("*1\r\n$-1\r\n", &trusted, "invalid bulk length");
    assert_parses("*1\r\n$01\r\n", &trusted, "invalid bulk length");
    assert_parses("*1\r\n$1048577\r\n", &trusted, "invalid bulk length");
    assert_parses("*2\r\n$1\r\na\r\n:1\r\n", &trusted, "expected '$', got ':'");
    assert_parses("*1\r\n$1\r\nabc", &trusted, "invalid CRLF in request");
    assert_parses("get \"k\r\n", &trusted, "unbalanced quotes in request");
}

static void a_stranger_may_send_little(void **state) {
    (void)state;
    assert_parses("*11\r\n", &stranger, "unauthenticated multibulk length");
    assert_parses("*10\r\n$16385\r\n", &stranger, "unauthenticated bulk length");
    assert_parses("*10\r\n$16384\r\n", &stranger, "...");
}

static void assert_endless_line(const char *start, const char *expected) {
    struct buffer input = {0};
    buffer_append(&input, bytes_from_text(start));
    memset(buffer_extend(&input, 70000), '1', 70000);
    assert_outcome(buffer_bytes(&input), 9000, &trusted, expected);
    buffer_release(&input);
}

static void a_line_without_end_is_cut_off(void **state) {
    (void)state;
    assert_endless_line("", "too big inline request");
    assert_endless_line("*", "too big mbulk count string");
    assert_endless_line("*1\r\n$", "too big bulk count string");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_parses_alike_however_it_is_cut),
        cmocka_unit_test(an_empty_request_has_no_arguments),
        cmocka_unit_test(a_stated_length_is_only_waited_for),
        cmocka_unit_test(a_malformed_request_is_named),
        cmocka_unit_test(a_stranger_may_send_little),
        cmocka_unit_test(a_line_without_end_is_cut_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
