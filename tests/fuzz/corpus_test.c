/* Gives each target its part of the corpus. It needs no libFuzzer, so every build of the tests has it. */
#include <assert.h>
#include <glob.h>
#include <stdio.h>

#include "node/config/text_file.h"
#include "tests/fuzz/input.h"
#include "tests/fuzz/targets.h"

static const struct target {
    const char *files;
    int (*run)(const char *data, size_t size);
} targets[] = {
    {CORPUS "/requests/*", fuzz_requests}, {CORPUS "/link/*", fuzz_link},     {CORPUS "/files/*", fuzz_files},
    {CORPUS "/rdb/*", fuzz_rdb},           {CORPUS "/config/*", fuzz_config},
};

static void run_file(const struct target *target, const char *path) {
    fprintf(stderr, "%s\n", path);
    struct buffer content = {0};
    bool is_read = text_file_read(path, &content);
    assert(is_read);
    struct bytes input = exact_copy(buffer_bytes(&content));
    target->run(input.data, input.size);
    exact_release(input);
    buffer_release(&content);
}

int main(void) {
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        glob_t files;
        int failure = glob(targets[i].files, 0, NULL, &files);
        assert(failure == 0);
        for (size_t j = 0; j < files.gl_pathc; j++)
            run_file(&targets[i], files.gl_pathv[j]);
        globfree(&files);
    }
    return 0;
}
