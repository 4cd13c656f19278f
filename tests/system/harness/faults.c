/* Preloaded into a node, makes its disk full, broken or slow. The file that LAPSE_FAULTS_FILE names is
 * mapped, so a test can change the faults while the node runs. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* As faults.py lays them out. */
struct faults {
    _Atomic int64_t is_full, fails_syncs, holds_writes, holds_syncs, holds_reads;
    _Atomic int64_t held_calls, failed_syncs;
};

/* What has been written to a file since it was last synced. */
struct unsynced {
    _Atomic ino_t inode;
    _Atomic off_t start, end;
};

enum { MAX_FILES = 1024, POLL_US = 1000 };

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables)
static struct faults *faults;
static struct unsynced unsynced_by_file[MAX_FILES];
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

__attribute__((constructor)) static void map_faults_file(void) {
    const char *path = getenv("LAPSE_FAULTS_FILE");
    int file = path != NULL ? open(path, O_RDWR | O_CLOEXEC) : -1;
    faults = mmap(NULL, sizeof *faults, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (faults == MAP_FAILED)
        abort();
    close(file);
}

/* 0 for a socket, and for the node's own output. */
static ino_t inode_of(int file) {
    struct stat status;
    bool is_on_disk = faults != NULL && file > STDERR_FILENO && file < MAX_FILES &&
                      fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    return is_on_disk ? status.st_ino : 0;
}

static void wait_while(const _Atomic int64_t *is_held) {
    faults->held_calls += *is_held;
    while (*is_held)
        usleep(POLL_US);
}

static void note_written(int file, off_t start, off_t end) {
    struct unsynced *unsynced = &unsynced_by_file[file];
    if (unsynced->inode != inode_of(file) || start < unsynced->start)
        unsynced->start = start;
    unsynced->inode = inode_of(file);
    unsynced->end = end;
}

/* A full disk takes half of one write before it refuses. */
static ssize_t write_parts(int file, const struct iovec *parts, int count) {
    wait_while(&faults->holds_writes);
    struct iovec half;
    if (faults->is_full > 0) {
        if (faults->is_full++ > 1 || parts->iov_len < 2) {
            errno = ENOSPC;
            return -1;
        }
        half = (struct iovec){parts->iov_base, parts->iov_len / 2};
        parts = &half;
        count = 1;
    }
    ssize_t size = syscall(SYS_writev, file, parts, count);
    if (size > 0) {
        off_t start = lseek(file, 0, SEEK_CUR) - size;
        note_written(file, start, start + size);
    }
    return size;
}

/* As Linux does, a failed sync drops what it could not write, so that the next one finds nothing to do. */
static void lose(int file, off_t start, off_t end) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    int plain = open(path, O_WRONLY | O_CLOEXEC);
    fallocate(plain, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, end - start);
    close(plain);
}

static int sync_file(int file) {
    if (inode_of(file) == 0)
        return 0;
    wait_while(&faults->holds_syncs);
    struct unsynced *unsynced = &unsynced_by_file[file];
    bool is_dirty = unsynced->inode == inode_of(file);
    unsynced->inode = 0;
    if (!faults->fails_syncs)
        return 0;
    if (is_dirty)
        lose(file, unsynced->start, unsynced->end);
    faults->failed_syncs++;
    errno = EIO;
    return -1;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library names them its own way.
ssize_t write(int file, const void *data, size_t size) {
    return inode_of(file) != 0 ? write_parts(file, &(struct iovec){(void *)data, size}, 1)
                               : syscall(SYS_write, file, data, size);
}

ssize_t writev(int file, const struct iovec *parts, int count) {
    return inode_of(file) != 0 ? write_parts(file, parts, count) : syscall(SYS_writev, file, parts, count);
}

int fsync(int file) {
    return sync_file(file);
}

int fdatasync(int file) {
    return sync_file(file);
}

int sync_file_range(int file, off_t offset, off_t size, unsigned flags) {
    (void)offset, (void)size, (void)flags;
    return sync_file(file);
}

/* The main thread's reads are those of the start, before any client could connect. */
ssize_t pread(int file, void *data, size_t size, off_t offset) {
    if (inode_of(file) != 0 && gettid() != getpid())
        wait_while(&faults->holds_reads);
    return syscall(SYS_pread64, file, data, size, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
