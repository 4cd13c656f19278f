/* Stores for tests, and a comparison of two. */
#pragma once

#include "node/store/keyspace.h"

enum { TEST_DATABASES = 3, TEST_START_MS = 1000000 };

/* A store with all that it borrows. */
struct test_store {
    struct hasher hasher;
    struct worker *reclaimer;
    struct store *store;
    struct keyspace keyspace; /* A primary's, at TEST_START_MS. */
};

struct test_store *test_store_create(uint64_t seed);
void test_store_destroy(struct test_store *subject);

void test_store_set(struct test_store *subject, struct bytes name, struct bytes value, uint64_t deadline_ms);
/* Keys, values, deadlines and the wall offset; due keys too. */
void assert_stores_equal(struct test_store *expected, struct test_store *actual);
