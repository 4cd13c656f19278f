#include "replication/disk/clock_anchor.h"

#include <stdlib.h>
#include <string.h>

enum { TOLERANCE_US = 5000 };

uint64_t clock_anchor_project(const struct clock_anchor *stored, const struct clock_anchor *now) {
    bool is_same_boot = now->boot.text[0] != '\0' && strcmp(stored->boot.text, now->boot.text) == 0;
    if (is_same_boot && now->local_us >= stored->local_us)
        return stored->group_us + (now->local_us - stored->local_us);
    return stored->group_us + (now->unix_us > stored->unix_us ? now->unix_us - stored->unix_us : 0);
}

bool clock_anchor_is_stale(const struct clock_anchor *stored, const struct clock_anchor *now) {
    uint64_t passed_us = now->group_us - stored->group_us;
    return llabs((int64_t)(now->local_us - stored->local_us - passed_us)) > TOLERANCE_US ||
           llabs((int64_t)(now->unix_us - stored->unix_us - passed_us)) > TOLERANCE_US;
}
