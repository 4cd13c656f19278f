/* What happens to a group, all drawn from one seed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns the first promise that was broken, valid until the next run, or NULL. */
const char *scenario_run(uint64_t seed, bool is_traced);

/* Its start and its end, for a test with a story of its own. In between there is a healthy group. */
void scenario_begin(uint64_t seed, bool is_traced);
const char *scenario_end(void);
