#include "node/base/memory_cap.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/folders.h"
#include "tests/unit/unit.h"

static int make_root(void **state) {
    *state = strdup(P_tmpdir "/lapse-test-XXXXXX");
    return mkdtemp(*state) == NULL;
}

static int remove_root(void **state) {
    int failure = remove_folder(*state);
    free(*state);
    return failure;
}

static void put(const char *root, const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void without_a_limit_the_cap_is_the_machine(void **state) {
    put(*state, "/proc/self/cgroup", "0::/\n");
    put(*state, "/sys/fs/cgroup/memory.max", "max\n");
    assert_int_equal(memory_cap_bytes(*state), sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

static void the_least_limit_on_the_way_up_counts(void **state) {
    put(*state, "/proc/self/cgroup", "0::/a/b/c\n");
    put(*state, "/sys/fs/cgroup/a/b/c/memory.max", "max\n");
    put(*state, "/sys/fs/cgroup/a/b/memory.max", "4096\n");
    put(*state, "/sys/fs/cgroup/a/memory.max", "8192\n");
    assert_int_equal(memory_cap_bytes(*state), 4096);
}

static void a_container_of_the_first_version_finds_its_limit_at_the_top(void **state) {
    put(*state, "/proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/1f\n0::/\n");
    put(*state, "/sys/fs/cgroup/memory/other/memory.limit_in_bytes", "4096\n");
    put(*state, "/sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n");
    assert_int_equal(memory_cap_bytes(*state), 8192);
}

#define ROOTED_TEST(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        ROOTED_TEST(without_a_limit_the_cap_is_the_machine),
        ROOTED_TEST(the_least_limit_on_the_way_up_counts),
        ROOTED_TEST(a_container_of_the_first_version_finds_its_limit_at_the_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
