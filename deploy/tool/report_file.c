#include "deploy/tool/report_file.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "deploy/tool/complain.h"

static bool refuse(const char *name) {
    return complain("could not write %s: %s", name, strerror(errno));
}

bool report_file_try(const char *name) {
    FILE *file = fopen(name, "wxe");
    if (file != NULL)
        unlink(name);
    else if (errno == EEXIST)
        file = fopen(name, "ae");
    return (file != NULL && fclose(file) == 0) || refuse(name);
}

bool report_file_write(const char *name, struct bytes content) {
    FILE *file = fopen(name, "we");
    if (file == NULL)
        return refuse(name);
    bool is_written = fwrite(content.data, 1, content.size, file) == content.size;
    return (fclose(file) == 0 && is_written) || refuse(name);
}
