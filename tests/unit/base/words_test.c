#include "node/base/random.h"
#include "node/base/words.h"
#include "tests/unit/unit.h"

/* Expects each word followed by |, and then ! if the quotes do not balance. */
static void expect_words(const char *text, const char *expected) {
    struct bytes line = bytes_from_text(text), word;
    struct buffer seen = {0};
    char room[64];
    enum word_status status;
    while ((status = words_next(&line, room, &word)) == WORD_FOUND) {
        buffer_append(&seen, word);
        buffer_append(&seen, BYTES("|"));
    }
    buffer_printf(&seen, "%s", status == WORD_UNBALANCED_QUOTES ? "!" : "");
    assert_string_equal(seen.data, expected);
    buffer_release(&seen);
}

static void any_run_of_blanks_separates_words(void **state) {
    (void)state;
    expect_words("", "");
    expect_words(" \t\r\n", "");
    expect_words("\tset  key\tvalue\r\n", "set|key|value|");
    expect_words("a\\nb", "a\\nb|");
}

static void double_quotes_take_escapes(void **state) {
    (void)state;
    expect_words("\"a b\" \"\" c\"d e\"", "a b||cd e|");
    expect_words("\"\\n\\r\\t\\b\\a\\\\\\\"\\q\"", "\n\r\t\b\a\\\"q|");
    expect_words("\"\\x41\\xfF\\x4\\xZZ\"", "A\xffx4xZZ|");
}

static void single_quotes_escape_only_themselves(void **state) {
    (void)state;
    expect_words("'a\\'b' '\\n\"' ''", "a'b|\\n\"||");
}

static void a_quote_must_close_and_end_its_word(void **state) {
    (void)state;
    expect_words("a \"b", "a|!");
    expect_words("'b", "!");
    expect_words("\"b\\", "!");
    expect_words("\"b\\\"", "!");
    expect_words("\"b\"c", "!");
    expect_words("'b''c'", "!");
}

static void any_bytes_read_back_once_quoted(void **state) {
    (void)state;
    static const char awkward[] = "\"'\\ #x4n\n";
    struct random random = {1};
    for (int round = 0; round < 5000; round++) {
        char data[8], room[64];
        struct bytes word = {data, random_below(&random, sizeof data + 1)}, read;
        for (size_t i = 0; i < word.size; i++)
            data[i] = (char)(round % 2 == 0 ? (int)random_below(&random, 256)
                                            : awkward[random_below(&random, sizeof awkward)]);
        struct buffer quoted = {0};
        words_quote(&quoted, word);
        for (size_t i = 0; i < quoted.size; i++)
            assert_in_range(quoted.data[i], ' ', '~');
        struct bytes line = buffer_bytes(&quoted);
        assert_int_equal(words_next(&line, room, &read), WORD_FOUND);
        assert_true(bytes_equal(read, word));
        assert_int_equal(line.size, 0);
        buffer_release(&quoted);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_run_of_blanks_separates_words),
        cmocka_unit_test(double_quotes_take_escapes),
        cmocka_unit_test(single_quotes_escape_only_themselves),
        cmocka_unit_test(a_quote_must_close_and_end_its_word),
        cmocka_unit_test(any_bytes_read_back_once_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
