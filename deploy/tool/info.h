/* The text of an INFO reply. Results point into it, and are empty for what it lacks. */
#pragma once

#include "node/base/bytes.h"

struct bytes info_field(struct bytes info, const char *name);
/* One part of a field such as "ip=10.0.0.2,port=6379". */
struct bytes info_part(struct bytes field, const char *name);
