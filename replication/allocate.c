#include "replication/allocate.h"

#include <stdio.h>
#include <stdlib.h>

void *allocated(void *block) {
    if (block == NULL) {
        fputs("lapse: out of memory in replication\n", stderr);
        abort();
    }
    return block;
}

void *allocate_zeroed(size_t size) {
    return allocated(calloc(1, size));
}
