/* The fuzz targets. Each takes any bytes, aborts if the product breaks a promise, and returns 0, as libFuzzer
 * asks. The head of each one's file says what its input means. */
#pragma once

#include <stddef.h>

int fuzz_requests(const char *data, size_t size);
int fuzz_link(const char *data, size_t size);
int fuzz_files(const char *data, size_t size);
int fuzz_rdb(const char *data, size_t size);
int fuzz_config(const char *data, size_t size);
