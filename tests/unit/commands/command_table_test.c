#include "node/commands/command_table.h"

#include "node/base/memory.h"
#include "tests/unit/unit.h"

static const struct command commands[] = {
    {"lapse.a-rather_long-name", NULL, -2, 0, 0, NO_KEYS, "", ""},
    {"x_1", NULL, -2, 0, 0, NO_KEYS, "", ""},
};
static const struct command_family family = COMMAND_FAMILY("test", commands);

static void only_a_change_of_letter_case_leaves_a_name_the_same(void **state) {
    (void)state;
    struct command_table *table = command_table_create((const struct command_family *[]){&family}, 1);
    for (size_t i = 0; i < command_table_count(table); i++) {
        const struct command *command = command_table_at(table, i);
        size_t size = strlen(command->name);
        char *name = memory_allocate(size); /* No room to spare, so that ASan sees a read past the end. */
        for (size_t bit = 0; bit < size * 8; bit++) {
            memcpy(name, command->name, size);
            bool is_case = bit % 8 == 5 && name[bit / 8] >= 'a' && name[bit / 8] <= 'z';
            name[bit / 8] = (char)(name[bit / 8] ^ 1 << bit % 8);
            assert_int_equal(command_table_find(table, (struct bytes){name, size}) == command, is_case);
        }
        free(name);
    }
    command_table_destroy(table);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_change_of_letter_case_leaves_a_name_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
