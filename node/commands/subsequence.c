/* Let L(i, j) be the length of the subsequence for the first i bytes of a and the first j of b. Along a row
 * L rises by 0 or 1, so one bit a cell holds the whole table, and one addition fills 64 cells (Crochemore,
 * Iliopoulos, Pinzon and Reid's bit-vector method). The table is laid out and filled in strips of 64
 * columns. The bit of a cell is set where L(i + 1, j + 1) equals L(i + 1, j). */
#include "node/commands/subsequence.h"

#include <limits.h>
#include <stdint.h>

#include "node/base/memory.h"

enum { STRIP_COLUMNS = 64 };

/* Each row's carry comes from the strip before, and is replaced with that for the next. */
static void fill_strip(uint64_t *strip, bool *carries, struct bytes a, struct bytes columns) {
    uint64_t columns_with[UCHAR_MAX + 1] = {0};
    for (size_t j = 0; j < columns.size && j < STRIP_COLUMNS; j++)
        columns_with[(unsigned char)columns.data[j]] |= (uint64_t)1 << j;
    uint64_t level = UINT64_MAX;
    for (size_t i = 0; i < a.size; i++) {
        uint64_t equal = columns_with[(unsigned char)a.data[i]];
        unsigned __int128 sum = (unsigned __int128)level + (level & equal) + carries[i];
        carries[i] = sum >> STRIP_COLUMNS != 0;
        strip[i] = level = (uint64_t)sum | (level & ~equal);
    }
}

static uint64_t *create_table(struct bytes a, struct bytes b) {
    size_t strip_count = (b.size + STRIP_COLUMNS - 1) / STRIP_COLUMNS;
    uint64_t *table = memory_allocate(strip_count * a.size * sizeof(*table));
    bool *carries = memory_allocate_zeroed(a.size * sizeof(*carries));
    for (size_t j = 0; j < b.size; j += STRIP_COLUMNS)
        fill_strip(&table[j / STRIP_COLUMNS * a.size], carries, a, (struct bytes){b.data + j, b.size - j});
    free(carries);
    return table;
}

static bool is_level(const uint64_t *table, size_t row_count, size_t row, size_t column) {
    return (table[column / STRIP_COLUMNS * row_count + row] >> column % STRIP_COLUMNS & 1) != 0;
}

size_t subsequence_find(struct bytes a, struct bytes b, struct buffer *runs) {
    if (a.size == 0 || b.size == 0)
        return 0;
    uint64_t *table = create_table(a, b);
    size_t total = 0;
    for (size_t i = a.size, j = b.size; i > 0 && j > 0;) {
        size_t size = 0;
        while (size < i && size < j && a.data[i - 1 - size] == b.data[j - 1 - size])
            size++;
        if (size > 0) {
            i -= size;
            j -= size;
            total += size;
            *BUFFER_PUSH(runs, struct common_run) = (struct common_run){i, j, size};
        } else if (is_level(table, a.size, i - 1, j - 1)) {
            j--;
        } else {
            i--;
        }
    }
    free(table);
    return total;
}
