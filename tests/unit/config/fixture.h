/* Default settings, and an empty working directory that is removed afterwards. */
#pragma once

#include "node/config/settings.h"
#include "tests/unit/unit.h"

struct fixture {
    char directory[32];
    struct settings settings;
    struct buffer text; /* Holds what the functions below return, until the next call. */
};

int fixture_set_up(void **state);
int fixture_tear_down(void **state);
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_set_up, fixture_tear_down)

void write_file(const char *path, const char *text);
const char *file_text(struct fixture *fixture, const char *path);

/* These split their words as a configuration line is split, and return the error, or "" for none. */
const char *start_with(struct fixture *fixture, const char *arguments);
const char *change(struct fixture *fixture, const char *names_and_values);

const char *value_of(struct fixture *fixture, const char *name);
void assert_contains(const char *text, const char *part);
