/* Clearing away the folder that a test has filled. */
#pragma once

#include <ftw.h>
#include <stdio.h>

static inline int remove_walked(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

/* With all that is in it. Returns 0 if it is gone, as a teardown does. */
static inline int remove_folder(const char *path) {
    enum { MAX_OPEN_FOLDERS = 8 };
    return nftw(path, remove_walked, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
