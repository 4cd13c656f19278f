#include "tests/fuzz/scratch.h"

#include <assert.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct scratch scratch_enter(void) {
    struct scratch scratch = {"/dev/shm/lapse-fuzz-XXXXXX", open(".", O_PATH | O_CLOEXEC)};
    bool is_entered = mkdtemp(scratch.path) != NULL && chdir(scratch.path) == 0;
    assert(is_entered);
    return scratch;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void scratch_leave(const struct scratch *scratch) {
    bool is_left = fchdir(scratch->former_directory) == 0 && close(scratch->former_directory) == 0 &&
                   nftw(scratch->path, remove_entry, 1, FTW_DEPTH | FTW_PHYS) == 0;
    assert(is_left);
}

void scratch_write(const char *name, struct bytes content) {
    int file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool is_written = write(file, content.data, content.size) == (ssize_t)content.size && close(file) == 0;
    assert(is_written);
}
