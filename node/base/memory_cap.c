#include "node/base/memory_cap.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "node/base/buffer.h"
#include "node/base/macros.h"

/* The two versions of control groups. A line of /proc/self/cgroup is number:controllers:group. */
static const struct hierarchy {
    const char *controllers, *mount, *limit_name;
} hierarchies[] = {
    {"::", "/sys/fs/cgroup", "memory.max"},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
};

/* SIZE_MAX if the file is missing, or says "max". */
static size_t read_limit(const char *path) {
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return SIZE_MAX;
    char text[32];
    size_t bytes = fgets(text, sizeof text, file) != NULL ? strtoul(text, NULL, 10) : 0;
    fclose(file);
    return bytes > 0 ? bytes : SIZE_MAX;
}

/* Wears the group's name down to nothing. A container may see its own group at the top of the mount. */
static size_t least_limit_over(const char *root, const struct hierarchy *hierarchy, char *group) {
    size_t least = SIZE_MAX;
    struct buffer path = {0};
    for (char *end = strchrnul(group, '\n'); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        path.size = 0;
        buffer_printf(&path, "%s%s%s/%s", root, hierarchy->mount, group, hierarchy->limit_name);
        size_t limit = read_limit(path.data);
        least = MIN(least, limit);
    }
    buffer_release(&path);
    return least;
}

static size_t limit_of_line(const char *root, char *line) {
    char *fields = strchrnul(line, ':');
    for (size_t i = 0; i < COUNT_OF(hierarchies); i++) {
        size_t size = strlen(hierarchies[i].controllers);
        if (strncmp(fields, hierarchies[i].controllers, size) == 0)
            return least_limit_over(root, &hierarchies[i], fields + size);
    }
    return SIZE_MAX;
}

size_t memory_cap_bytes(const char *root) {
    size_t least = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(text, "re");
    if (groups == NULL)
        return least;
    while (fgets(text, sizeof text, groups) != NULL) {
        size_t limit = limit_of_line(root, text);
        least = MIN(least, limit);
    }
    fclose(groups);
    return least;
}
