/* What only the final values can tell, since a later directive overrides an earlier one. */
#pragma once

#include "node/config/loader.h"

/* Whether a node can start with what was loaded. If not, loader->error says why. */
bool check_loaded_settings(struct loader *loader);
