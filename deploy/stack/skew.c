/* Preloaded into a node, shifts its wall clock and its boot clock by the two counts of milliseconds in the
 * file that LAPSE_SKEW_FILE names. The file is mapped, so a test or a drill can step a clock while the node
 * runs. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static const int64_t NS_PER_SECOND = 1000000000;

/* NULL at first: a sanitizer reads the clock before any constructor has run. */
static const volatile int64_t *skew_ms; // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

__attribute__((constructor)) static void map_skew_file(void) {
    const char *path = getenv("LAPSE_SKEW_FILE");
    int file = path != NULL ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    skew_ms = mmap(NULL, 2 * sizeof *skew_ms, PROT_READ, MAP_SHARED, file, 0);
    if (skew_ms == MAP_FAILED)
        abort();
    close(file);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library names them its own way.
int clock_gettime(clockid_t clock, struct timespec *now) {
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    if (status == 0 && skew_ms != NULL &&
        (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_BOOTTIME)) {
        int64_t now_ns =
            now->tv_sec * NS_PER_SECOND + now->tv_nsec + skew_ms[clock == CLOCK_BOOTTIME] * 1000000;
        *now = (struct timespec){.tv_sec = now_ns / NS_PER_SECOND, .tv_nsec = now_ns % NS_PER_SECOND};
    }
    return status;
}

int gettimeofday(struct timeval *restrict now, void *restrict zone) {
    (void)zone;
    struct timespec exact;
    int status = clock_gettime(CLOCK_REALTIME, &exact);
    *now = (struct timeval){.tv_sec = exact.tv_sec, .tv_usec = exact.tv_nsec / 1000};
    return status;
}

time_t time(time_t *copy) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (copy != NULL)
        *copy = now.tv_sec;
    return now.tv_sec;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
