#include "replication/disk/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replication/allocate.h"

#define SEGMENT_PREFIX "log-"
#define LOCK_NAME "lock"

enum { WRITEBACK_BYTES = 8 << 20 };

static const char *const draft_names[] = {
    [FILE_STATE] = "draft-state", [FILE_SNAPSHOT] = "draft-snapshot", [FILE_TAIL] = "draft-tail"};

bool folder_locate(struct folder *folder, const char *dir, struct problem *problem) {
    if ((size_t)snprintf(folder->path, sizeof folder->path, "%s/" FOLDER_NAME, dir) < sizeof folder->path)
        return true;
    return problem_set(problem, "the name of dir is too long, at %zu bytes", strlen(dir));
}

struct file_path folder_path_of(const struct folder *folder, const char *name) {
    struct file_path path;
    snprintf(path.text, sizeof path.text, "%s/%.*s", folder->path, NAME_MAX, name);
    return path;
}

struct file_name segment_name(struct segment_id segment) {
    struct file_name name;
    snprintf(name.text, sizeof name.text, SEGMENT_PREFIX "%010" PRIu64 "-%020" PRIu64, segment.volume,
             segment.offset);
    return name;
}

static bool parse_segment_name(const char *name, struct segment_id *segment) {
    if (strncmp(name, SEGMENT_PREFIX, strlen(SEGMENT_PREFIX)) != 0)
        return false;
    char *rest = NULL;
    segment->volume = strtoull(name + strlen(SEGMENT_PREFIX), &rest, 10);
    segment->offset = *rest == '-' ? strtoull(rest + 1, NULL, 10) : 0;
    return strcmp(name, segment_name(*segment).text) == 0;
}

bool folder_fail(const struct folder *folder, const char *verb, const char *name, struct problem *problem) {
    return problem_set(problem, "could not %s %s/%s: %s", verb, folder->path, name, strerror(errno));
}

static bool sync_directory(const struct folder *folder, const char *name, struct problem *problem) {
    int directory = open(folder_path_of(folder, name).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return folder_fail(folder, "open", name, problem);
    bool is_synced = fsync(directory) == 0 || folder_fail(folder, "sync", name, problem);
    close(directory);
    return is_synced;
}

bool folder_sync(const struct folder *folder, struct problem *problem) {
    return sync_directory(folder, "", problem);
}

static bool make_folder(const struct folder *folder, struct problem *problem) {
    if (mkdir(folder->path, 0700) == 0)
        return sync_directory(folder, "..", problem);
    return errno == EEXIST ||
           problem_set(problem,
                       "could not create %s: %s (hint: set dir to a folder that this user may write)",
                       folder->path, strerror(errno));
}

int folder_lock(const struct folder *folder, struct problem *problem) {
    if (!make_folder(folder, problem))
        return -1;
    int lock = open(folder_path_of(folder, LOCK_NAME).text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;
    if (errno == EWOULDBLOCK)
        problem_set(problem, "%s is in use by another server (hint: give each node a dir of its own)",
                    folder->path);
    else
        folder_fail(folder, "lock", LOCK_NAME, problem);
    if (lock >= 0)
        close(lock);
    return -1;
}

bool folder_list(const struct folder *folder, struct listing *listing, struct problem *problem) {
    *listing = (struct listing){0};
    struct dirent **entries = NULL;
    int count = scandir(folder->path, &entries, NULL, alphasort);
    if (count < 0)
        return folder_fail(folder, "list", "", problem);
    listing->segments = allocate_zeroed(((size_t)count + 1) * sizeof *listing->segments);
    listing->tails = allocate_zeroed(((size_t)count + 1) * sizeof *listing->tails);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        listing->has_state |= strcmp(name, STATE_NAME) == 0;
        listing->has_snapshot |= strcmp(name, SNAPSHOT_NAME) == 0;
        listing->segment_count += parse_segment_name(name, &listing->segments[listing->segment_count]);
        if (strncmp(name, TAIL_PREFIX, strlen(TAIL_PREFIX)) == 0)
            snprintf(listing->tails[listing->tail_count++].text, sizeof(struct file_name), "%s", name);
        free(entries[i]);
    }
    free((void *)entries);
    return true;
}

bool listing_has_data(const struct listing *listing) {
    return listing->has_snapshot || listing->segment_count > 0;
}

void listing_release(struct listing *listing) {
    free(listing->segments);
    free(listing->tails);
    *listing = (struct listing){0};
}

void folder_remove(const struct folder *folder, const char *name) {
    unlink(folder_path_of(folder, name).text);
}

bool file_write(int file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file, (const uint8_t *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

int folder_create(const struct folder *folder, const char *name, const struct label *label,
                  struct problem *problem) {
    int file =
        open(folder_path_of(folder, name).text, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0) {
        folder_fail(folder, "create", name, problem);
        return -1;
    }
    struct spool bytes = {0};
    label_encode_preamble(&bytes);
    label_encode(label, &bytes);
    if (!file_write(file, bytes.data, bytes.size)) {
        folder_fail(folder, "write", name, problem);
        close(file);
        file = -1;
    }
    spool_release(&bytes);
    return file;
}

bool draft_open(struct draft *draft, const struct folder *folder, const struct label *label,
                struct problem *problem) {
    *draft = (struct draft){.folder = folder, .problem = problem, .name = draft_names[label->kind]};
    draft->file = folder_create(folder, draft->name, label, problem);
    return draft->file >= 0;
}

/* Waits until the last stretch is on its disk, and sends this one after it. Left to the final sync, a whole
 * snapshot would go at once, and the log's syncs would queue behind it. A failure is told only once. */
static bool write_back(struct draft *draft) {
    draft->dirty_bytes = 0;
    return sync_file_range(draft->file, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) == 0 ||
           folder_fail(draft->folder, "sync", draft->name, draft->problem);
}

bool draft_write(struct draft *draft, const void *bytes, size_t size) {
    for (size_t done = 0, run; done < size; done += run) {
        run = MIN(size - done, WRITEBACK_BYTES - draft->dirty_bytes);
        if (!file_write(draft->file, (const uint8_t *)bytes + done, run))
            return folder_fail(draft->folder, "write", draft->name, draft->problem);
        draft->dirty_bytes += run;
        if (draft->dirty_bytes == WRITEBACK_BYTES && !write_back(draft))
            return false;
    }
    return true;
}

bool draft_publish(struct draft *draft, const char *name) {
    const struct folder *folder = draft->folder;
    if (fdatasync(draft->file) != 0)
        return folder_fail(folder, "sync", draft->name, draft->problem);
    if (rename(folder_path_of(folder, draft->name).text, folder_path_of(folder, name).text) != 0)
        return folder_fail(folder, "rename", draft->name, draft->problem);
    draft->is_published = true;
    return folder_sync(folder, draft->problem);
}

void draft_close(struct draft *draft) {
    if (draft->file >= 0)
        close(draft->file);
    if (!draft->is_published)
        folder_remove(draft->folder, draft->name);
}

void folder_remove_drafts(const struct folder *folder) {
    for (size_t i = 0; i < sizeof draft_names / sizeof *draft_names; i++)
        if (draft_names[i] != NULL)
            folder_remove(folder, draft_names[i]);
}
