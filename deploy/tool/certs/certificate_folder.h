/* A folder with ca.crt, ca.key, node.crt, node.key, client.crt and client.key. */
#pragma once

#include <stdio.h>

#include "deploy/tool/path.h"

/* Adds the files that are missing and changes none that exists. Complains, and adds nothing, if those that
 * exist do not belong together or do not name the hosts, a list that ends with NULL. Says on report, unless
 * that is NULL, what it wrote and what it kept. */
bool certificate_folder_fill(const struct path *folder, char *const *hosts, FILE *report);
