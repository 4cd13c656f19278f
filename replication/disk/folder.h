/* The data folder: its names, its lock, and how a file gets into it safely. Any thread may use it. A function
 * that returns false or -1 has set the problem. */
#pragma once

#include <limits.h>

#include "replication/disk/label.h"
#include "replication/disk/problem.h"

#define FOLDER_NAME "lapse-data"
#define STATE_NAME "state"
#define SNAPSHOT_NAME "snapshot"
#define TAIL_PREFIX "set-aside-"

struct folder {
    char path[PATH_MAX - NAME_MAX - 1];
};

struct file_name {
    char text[NAME_MAX + 1];
};

struct file_path {
    char text[PATH_MAX];
};

struct segment_id {
    uint64_t volume, offset;
};

struct listing {
    bool has_state, has_snapshot;
    struct segment_id *segments; /* In order, */
    struct file_name *tails;     /* and so is all that was set aside. */
    size_t segment_count, tail_count;
};

/* The data folder of a node whose dir this is. */
bool folder_locate(struct folder *folder, const char *dir, struct problem *problem);
struct file_path folder_path_of(const struct folder *folder, const char *name);
struct file_name segment_name(struct segment_id segment);

/* Makes the folder if need be. Returns a descriptor that holds the lock until it is closed. */
int folder_lock(const struct folder *folder, struct problem *problem);
/* The caller releases the listing. */
bool folder_list(const struct folder *folder, struct listing *listing, struct problem *problem);
bool listing_has_data(const struct listing *listing);
void listing_release(struct listing *listing);
bool folder_sync(const struct folder *folder, struct problem *problem);
void folder_remove(const struct folder *folder, const char *name);
/* Sets the problem from errno, and returns false. */
bool folder_fail(const struct folder *folder, const char *verb, const char *name, struct problem *problem);

/* Creates or empties a file, writes its first label, and returns a descriptor that appends. */
int folder_create(const struct folder *folder, const char *name, const struct label *label,
                  struct problem *problem);
/* Sets errno if it returns false. */
bool file_write(int file, const void *bytes, size_t size);

/* A file that has a passing name until it is whole. One thread at a time may draft each kind of file. */
struct draft {
    const struct folder *folder;
    struct problem *problem;
    const char *name;
    int file;
    size_t dirty_bytes; /* Written, and not yet sent on to the disk. */
    bool is_published;
};

/* Whether or not this works, the draft is to be closed. It borrows the folder and the problem. */
bool draft_open(struct draft *draft, const struct folder *folder, const struct label *label,
                struct problem *problem);
bool draft_write(struct draft *draft, const void *bytes, size_t size);
/* Syncs it, renames it and syncs the folder. If only the last fails, it is published all the same. */
bool draft_publish(struct draft *draft, const char *name);
/* Removes it unless it was published. */
void draft_close(struct draft *draft);
void folder_remove_drafts(const struct folder *folder);
