/* The text of an INFO reply. Results point into it, and are empty for what it lacks. */
#pragma once

#include <stdint.h>

#include "deploy/tool/address.h"

struct bytes info_field(struct bytes info, const char *name);
/* One part of a field such as "ip=10.0.0.2,port=6379". */
struct bytes info_part(struct bytes field, const char *name);
/* One of a series of fields, such as "slave0" and "slave1". */
struct bytes info_nth(struct bytes info, const char *stem, int index);
/* What a field or a part holds, or otherwise if that is no integer. */
int64_t info_integer(struct bytes value, int64_t otherwise);

bool info_is_primary(struct bytes info);
/* Whether it is a replica whose link is up. */
bool info_is_linked(struct bytes info);

/* These return false if there is no usable address. */

/* The node that a field such as "slave0" names. */
bool info_address(struct bytes field, struct address *address);
/* The node that a replica follows. */
bool info_upstream(struct bytes info, struct address *address);
