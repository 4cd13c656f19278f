#include "tests/fuzz/input.h"

#include <sys/param.h>

#include "node/base/memory.h"

#define PART_MARK BYTES("\n@@")

static void skip(struct bytes *input, size_t size) {
    size = MIN(size, input->size);
    *input = (struct bytes){input->data + size, input->size - size};
}

struct bytes input_take_until(struct bytes *input, struct bytes mark) {
    const char *found = memmem(input->data, input->size, mark.data, mark.size);
    struct bytes taken = {input->data, found != NULL ? (size_t)(found - input->data) : input->size};
    skip(input, taken.size + mark.size);
    return taken;
}

void input_take(struct bytes *input, void *room, size_t size) {
    memset(room, 0, size);
    memcpy(room, input->data, MIN(size, input->size));
    skip(input, size);
}

bool input_take_part(struct bytes *input, struct part *part) {
    if (input->size == 0)
        return false;
    part->body = input_take_until(input, PART_MARK);
    input_take(&part->body, &part->letter, 1);
    return true;
}

struct bytes exact_copy(struct bytes bytes) {
    return (struct bytes){memcpy(memory_allocate(bytes.size), bytes.data, bytes.size), bytes.size};
}

void exact_release(struct bytes copy) {
    free((void *)copy.data);
}
