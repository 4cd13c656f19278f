#include "deploy/tool/path.h"

#include <assert.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "deploy/tool/complain.h"
#include "node/base/memory.h"

enum { FOLDER_MAX_BYTES = PATH_MAX - NAME_MAX };

static bool make_one_folder(const char *name) {
    return mkdir(name, 0777) == 0 || errno == EEXIST ||
           complain("could not make the folder %s: %s", name, strerror(errno));
}

static bool make_folders(const char *name) {
    char *prefix = memory_copy_text(bytes_from_text(name));
    bool is_made = true;
    for (char *slash = strchr(prefix, '/'); is_made && slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        is_made = slash == prefix || make_one_folder(prefix);
        *slash = '/';
    }
    free(prefix);
    return is_made && make_one_folder(name);
}

static bool leaves_room(const struct path *folder) {
    return strlen(folder->text) <= FOLDER_MAX_BYTES ||
           complain("the folder's full name is over %d bytes long; choose a shorter one", FOLDER_MAX_BYTES);
}

bool path_make_folder(const char *name, struct path *absolute) {
    if (!make_folders(name))
        return false;
    struct stat status;
    if (realpath(name, absolute->text) == NULL || stat(absolute->text, &status) != 0)
        return complain("could not use the folder %s: %s", name, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return complain("%s is not a folder", name);
    return leaves_room(absolute);
}

bool path_find_own_folder(struct path *folder) {
    if (realpath("/proc/self/exe", folder->text) == NULL)
        return complain("could not find this program's own folder: /proc/self/exe: %s", strerror(errno));
    *strrchr(folder->text, '/') = '\0';
    return leaves_room(folder);
}

struct path path_format(const char *format, ...) {
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    assert(size >= 0 && (size_t)size < sizeof path.text);
    return path;
}
