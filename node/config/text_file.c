#include "node/config/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/base/memory.h"

enum { READ_BYTES = 16 * KILOBYTE };

/* Returns succeeded, with errno as it was. */
static bool close_after(int file, bool succeeded) {
    int error = errno;
    close(file);
    errno = error;
    return succeeded;
}

bool text_file_read(const char *path, struct buffer *text) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    while (text->size <= MAX_TEXT_FILE_BYTES) {
        ssize_t count = read(file, buffer_reserve(text, READ_BYTES), READ_BYTES);
        if (count <= 0)
            return close_after(file, count == 0);
        text->size += (size_t)count;
    }
    errno = EFBIG;
    return close_after(file, false);
}

static bool write_all(int file, struct bytes text) {
    for (size_t written = 0; written < text.size;) {
        ssize_t count = write(file, text.data + written, text.size - written);
        if (count < 0)
            return false;
        written += (size_t)count;
    }
    return true;
}

static bool copy_permissions(int file, const char *original) {
    struct stat status;
    if (stat(original, &status) != 0)
        return errno == ENOENT;
    /* Only root may give a file away; anyone else becomes its owner. */
    if (fchown(file, status.st_uid, status.st_gid) != 0 && errno != EPERM)
        return false;
    return fchmod(file, status.st_mode & ALLPERMS) == 0;
}

static bool sync_directory(const char *path) {
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return directory >= 0 && close_after(directory, fsync(directory) == 0);
}

static bool replace_through(char *draft, const char *path, struct bytes text) {
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return false;
    if (close_after(file, write_all(file, text) && copy_permissions(file, path) && fsync(file) == 0) &&
        rename(draft, path) == 0)
        return sync_directory(dirname(draft));
    int error = errno;
    unlink(draft);
    errno = error;
    return false;
}

bool text_file_replace(const char *path, struct bytes text) {
    char *resolved = realpath(path, NULL);
    const char *target = resolved != NULL ? resolved : path;
    struct buffer draft = {0};
    buffer_printf(&draft, "%s.XXXXXX", target);
    bool replaced = replace_through(draft.data, target, text);
    int error = errno;
    buffer_release(&draft);
    free(resolved);
    errno = error;
    return replaced;
}

static struct bytes take_bytes(struct bytes *text, size_t count) {
    struct bytes taken = {text->data, count};
    *text = (struct bytes){text->data + count, text->size - count};
    return taken;
}

struct text_line text_take_line(struct bytes *text) {
    /* Files that were joined together have a mark on later lines too. */
    struct bytes mark = BYTES("\xef\xbb\xbf");
    struct text_line line = {.byte_order_mark =
                                 take_bytes(text, bytes_start_with(*text, mark) ? mark.size : 0)};
    size_t size = 0;
    while (size < text->size && text->data[size] != '\n' && text->data[size] != '\r')
        size++;
    line.content = take_bytes(text, size);
    line.ending = take_bytes(text, bytes_start_with(*text, BYTES("\r\n")) ? 2 : (size_t)(text->size > 0));
    return line;
}

char *absolute_path(struct bytes path) {
    char *directory = bytes_start_with(path, BYTES("/")) ? NULL : getcwd(NULL, 0);
    struct buffer joined = {0};
    if (directory != NULL)
        buffer_printf(&joined, "%s/", directory);
    buffer_printf(&joined, "%.*s", (int)path.size, path.data);
    free(directory);
    return joined.data;
}
