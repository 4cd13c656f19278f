/* The store's libraries as one thread runs them. It catches up with the store when it is used, so a replica,
 * a restart and a full sync need no code of their own. */
#pragma once

#include "node/scripting/library.h"
#include "node/store/libraries.h"

struct catalog;

enum install_mode { INSTALL_BESIDE, INSTALL_REPLACING, INSTALL_INSTEAD };

/* The caller owns the result, which borrows the arguments. */
struct catalog *catalog_create(const struct libraries *libraries, struct logger *logger);
void catalog_destroy(struct catalog *catalog);
/* Call before the rest, whenever the libraries may have changed. That ends all that was borrowed. */
void catalog_follow(struct catalog *catalog, size_t max_memory_bytes);

/* Whether the sources load, and clash neither with each other nor with what would stay. Changes nothing.
 * Returns false after replying with an error. */
bool catalog_check(struct catalog *catalog, const struct bytes *sources, size_t count, enum install_mode mode,
                   struct reply *reply);

/* In any letter case; or NULL. */
const struct function *catalog_find_function(const struct catalog *catalog, struct bytes name);
const struct function *catalog_functions_of(const struct catalog *catalog, const struct library *library,
                                            size_t *count);
size_t catalog_function_count(const struct catalog *catalog);
void catalog_run(struct catalog *catalog, const struct function *function, const struct script_run *run,
                 struct reply *reply);
