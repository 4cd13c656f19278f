#include "tests/unit/config/fixture.h"

#include <unistd.h>

#include "node/base/memory.h"
#include "node/config/running.h"
#include "node/config/setting.h"
#include "node/config/text_file.h"
#include "node/config/word_list.h"
#include "tests/unit/folders.h"

int fixture_set_up(void **state) {
    struct fixture *fixture = *state = memory_allocate(sizeof *fixture);
    *fixture = (struct fixture){.directory = "/tmp/lapse-config-XXXXXX"};
    assert_non_null(mkdtemp(fixture->directory));
    assert_int_equal(chdir(fixture->directory), 0);
    settings_init(&fixture->settings);
    return 0;
}

int fixture_tear_down(void **state) {
    struct fixture *fixture = *state;
    int result = remove_folder(fixture->directory);
    settings_release(&fixture->settings);
    buffer_release(&fixture->text);
    free(fixture);
    return result;
}

static struct buffer *emptied_text(struct fixture *fixture) {
    fixture->text.size = 0;
    return &fixture->text;
}

static const char *terminated_text(struct fixture *fixture) {
    *buffer_reserve(&fixture->text, 1) = '\0';
    return fixture->text.data;
}

void write_file(const char *path, const char *text) {
    assert_true(text_file_replace(path, bytes_from_text(text)));
}

const char *file_text(struct fixture *fixture, const char *path) {
    assert_true(text_file_read(path, emptied_text(fixture)));
    return terminated_text(fixture);
}

const char *start_with(struct fixture *fixture, const char *arguments) {
    struct word_list list;
    assert_true(word_list_split(&list, bytes_from_text(arguments)));
    char **argv = memory_allocate_zeroed((list.count + 2) * sizeof *argv);
    for (size_t i = 0; i < list.count; i++)
        argv[i + 1] = memory_copy_text(list.words[i]);

    FILE *errors = fopen("errors", "w");
    assert_non_null(errors);
    FILE *real_errors = stderr;
    stderr = errors;
    settings_release(&fixture->settings);
    enum settings_outcome outcome = settings_from_arguments(&fixture->settings, (int)list.count + 1, argv);
    stderr = real_errors;
    fclose(errors);

    for (size_t i = 0; i < list.count; i++)
        free(argv[i + 1]);
    free(argv);
    word_list_release(&list);
    const char *error = file_text(fixture, "errors");
    assert_int_equal(outcome, error[0] == '\0' ? SETTINGS_READY : SETTINGS_REFUSED);
    return error;
}

const char *change(struct fixture *fixture, const char *names_and_values) {
    struct word_list list;
    assert_true(word_list_split(&list, bytes_from_text(names_and_values)));
    bool changed = settings_change(&fixture->settings, list.words, list.count / 2, emptied_text(fixture));
    assert_int_equal(changed, fixture->text.size == 0);
    word_list_release(&list);
    return terminated_text(fixture);
}

const char *value_of(struct fixture *fixture, const char *name) {
    setting_value(setting_find(bytes_from_text(name)), &fixture->settings, &fixture->text);
    return terminated_text(fixture);
}

void assert_contains(const char *text, const char *part) {
    if (strstr(text, part) == NULL)
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}
