#include "node/commands/command_table.h"

#include <assert.h>
#include <ctype.h>

#include "node/base/memory.h"
#include "node/commands/families.h"

static const struct command_family *const data_families[] = {
    &string_commands,
    &substring_commands,
    &counter_commands,
    &lcs_commands,
    &key_commands,
    &expiry_commands,
    &database_commands,
    &hash_commands,
    &hash_listing_commands,
    &hash_expiry_commands,
    &list_commands,
    &list_end_commands,
    &zset_commands,
    &zset_combination_commands,
    &zset_pop_commands,
    &zset_range_commands,
    &zset_sample_commands,
    &set_commands,
    &set_algebra_commands,
    &sort_commands,
    &hyperloglog_commands,
    &bitmap_commands,
    &bitfield_commands,
    &memory_commands,
    &dump_commands,
    &stream_commands,
    &stream_group_commands,
    &stream_info_commands,
    &stream_pending_commands,
    &stream_read_commands,
    &policy_commands,
};

enum { SLOT_BITS = 11, SLOT_COUNT = 1 << SLOT_BITS, MAX_ECHOED_BYTES = 128 };

/* The two ends of a name, which may overlap. With its size, they are all of a name that is short enough. */
struct name_ends {
    uint64_t head, tail;
};

/* Records lie in one array, each container before its subcommands, of which HELP is the last. */
struct record {
    struct command command; /* First, so that a command leads back to its record. */
    struct name_ends ends;
    struct name_ends case_bits; /* 0x20 wherever the ends have a letter. */
    size_t index, name_size;
    size_t subcommand_count;
    const struct record *container; /* NULL unless this is a subcommand. */
    const char *group;
    char *owned_name;
};

struct command_table {
    struct record *records;
    size_t count;
    const struct record *slots[SLOT_COUNT]; /* Open addressing; without the subcommands. */
};

static inline uint64_t load(const char *data, size_t size) {
    uint64_t word = 0;
    memcpy(&word, data, size);
    return word;
}

static inline struct name_ends ends_of(struct bytes name) {
    const char *end = name.data + name.size;
    if (name.size >= 8)
        return (struct name_ends){load(name.data, 8), load(end - 8, 8)};
    if (name.size >= 4)
        return (struct name_ends){load(name.data, 4), load(end - 4, 4)};
    if (name.size >= 2)
        return (struct name_ends){load(name.data, 2), load(end - 2, 2)};
    return (struct name_ends){name.size == 1 ? load(name.data, 1) : 0, 0};
}

/* The same in any letter case. */
static inline size_t first_slot(struct name_ends ends) {
    const uint64_t case_bits = 0x2020202020202020;
    uint64_t mixed =
        (ends.head | case_bits) * 0x9e3779b97f4a7c15 + (ends.tail | case_bits) * 0xbf58476d1ce4e5b9;
    return mixed >> (64 - SLOT_BITS);
}

static inline const struct record *find_top_level(const struct command_table *table, struct bytes name) {
    struct name_ends ends = ends_of(name);
    for (size_t slot = first_slot(ends);; slot = (slot + 1) % SLOT_COUNT) {
        const struct record *record = table->slots[slot];
        if (record == NULL)
            return NULL;
        if (record->name_size == name.size && (ends.head | record->case_bits.head) == record->ends.head &&
            (ends.tail | record->case_bits.tail) == record->ends.tail &&
            (name.size <= sizeof(ends) || bytes_is_word(name, record->command.name)))
            return record;
    }
}

static const char *short_name(const struct record *subcommand) {
    return subcommand->command.name + subcommand->container->name_size + 1;
}

static const struct command *find_subcommand(const struct record *container, struct bytes name) {
    for (size_t i = 1; i <= container->subcommand_count; i++)
        if (bytes_is_word(name, short_name(&container[i])))
            return &container[i].command;
    return NULL;
}

static const struct record *record_of(const struct command *command) {
    return (const struct record *)command;
}

static void append_upper_case(struct buffer *out, const char *text) {
    for (; *text != '\0'; text++)
        *BUFFER_PUSH(out, char) = (char)toupper((unsigned char)*text);
}

static void reply_usage(struct reply *reply, const struct record *record) {
    struct buffer line = {0};
    if (record->container != NULL) {
        append_upper_case(&line, record->container->command.name);
        buffer_append(&line, BYTES(" "));
    }
    append_upper_case(&line, record->container != NULL ? short_name(record) : record->command.name);
    const char *syntax = record->command.syntax != NULL ? record->command.syntax : "";
    buffer_printf(&line, "%s%s", syntax[0] != '\0' ? " " : "", syntax);
    reply_status(reply, line.data);
    line.size = 0;
    buffer_printf(&line, "    %s", record->command.summary);
    reply_status(reply, line.data);
    buffer_release(&line);
}

static void command_help(struct call *call) {
    const struct record *container = record_of(call->command)->container;
    struct buffer heading = {0};
    append_upper_case(&heading, container->command.name);
    buffer_printf(&heading, " <subcommand> [<argument> ...] is one of these:");
    size_t first = container->command.run != NULL ? 0 : 1;
    reply_array(call->reply, 1 + 2 * (container->subcommand_count + 1 - first));
    reply_status(call->reply, heading.data);
    for (size_t i = first; i <= container->subcommand_count; i++)
        reply_usage(call->reply, &container[i]);
    buffer_release(&heading);
}

static struct record *add_record(struct command_table *table, const struct command *command,
                                 const char *group) {
    struct record *record = &table->records[table->count++];
    *record = (struct record){.command = *command, .name_size = strlen(command->name), .group = group};
    record->index = table->count - 1;
    assert(table->count < MAX_COMMANDS);
    return record;
}

static struct record *add_top_level(struct command_table *table, const struct command *command,
                                    const char *group) {
    struct bytes name = bytes_from_text(command->name);
    assert(find_top_level(table, name) == NULL && table->count < SLOT_COUNT / 2);
    struct record *record = add_record(table, command, group);
    record->ends = ends_of(name);

    struct buffer upper_case = {0};
    append_upper_case(&upper_case, command->name);
    struct name_ends upper = ends_of(buffer_bytes(&upper_case));
    record->case_bits = (struct name_ends){record->ends.head ^ upper.head, record->ends.tail ^ upper.tail};
    buffer_release(&upper_case);

    size_t slot = first_slot(record->ends);
    while (table->slots[slot] != NULL)
        slot = (slot + 1) % SLOT_COUNT;
    table->slots[slot] = record;
    return record;
}

static struct record *add_subcommand(struct command_table *table, struct record *container,
                                     const struct command *command) {
    assert(strncmp(command->name, container->command.name, container->name_size) == 0 &&
           command->name[container->name_size] == '|');
    struct record *record = add_record(table, command, container->group);
    record->container = container;
    container->subcommand_count++;
    return record;
}

static void add_help(struct command_table *table, struct record *container) {
    struct buffer name = {0};
    buffer_printf(&name, "%s|help", container->command.name);
    struct command help = {.name = name.data,
                           .run = command_help,
                           .arity = 2,
                           .flags = COMMAND_LOADING | COMMAND_STALE,
                           .classes = container->command.classes & ~(unsigned)CLASS_DANGEROUS,
                           .syntax = "",
                           .summary = "Lists the subcommands."};
    add_subcommand(table, container, &help)->owned_name = name.data;
}

static void add_family(struct command_table *table, const struct command_family *family) {
    for (size_t i = 0; i < family->count;) {
        struct record *record = add_top_level(table, &family->commands[i++], family->group);
        while (i < family->count && strchr(family->commands[i].name, '|') != NULL)
            add_subcommand(table, record, &family->commands[i++]);
        if (record->subcommand_count > 0)
            add_help(table, record);
        assert(record->command.run != NULL || !command_takes(&record->command, 1));
    }
}

static size_t count_commands(const struct command_family *const *families, size_t count) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += families[i]->count;
    return total;
}

struct command_table *command_table_create(const struct command_family *const *families, size_t count) {
    size_t given = count_commands(data_families, COUNT_OF(data_families)) + count_commands(families, count);
    size_t most_helps = given / 2;
    struct command_table *table = memory_allocate_zeroed(sizeof(*table));
    table->records = memory_allocate((given + most_helps) * sizeof(struct record));
    for (size_t i = 0; i < COUNT_OF(data_families); i++)
        add_family(table, data_families[i]);
    for (size_t i = 0; i < count; i++)
        add_family(table, families[i]);
    return table;
}

void command_table_destroy(struct command_table *table) {
    for (size_t i = 0; i < table->count; i++)
        free(table->records[i].owned_name);
    free(table->records);
    free(table);
}

const struct command *command_table_resolve(const struct command_table *table, const struct bytes *argv,
                                            size_t argc) {
    const struct record *record = find_top_level(table, argv[0]);
    if (UNLIKELY(record == NULL))
        return NULL;
    if (UNLIKELY(record->subcommand_count > 0) && argc > 1)
        return find_subcommand(record, argv[1]);
    return &record->command;
}

void command_table_explain_unknown(const struct command_table *table, const struct bytes *argv, size_t argc,
                                   struct reply *reply) {
    const struct record *container = find_top_level(table, argv[0]);
    struct buffer text = {0};
    if (container != NULL) {
        append_upper_case(&text, container->command.name);
        reply_error(reply, "ERR unknown subcommand '%.*s'. Try %.*s HELP.", BYTES_SHOWN(argv[1]),
                    BYTES_SHOWN(buffer_bytes(&text)));
    } else {
        for (size_t i = 1; i < argc && text.size < MAX_ECHOED_BYTES; i++) {
            size_t room = MAX_ECHOED_BYTES - text.size;
            buffer_printf(&text, "'%.*s' ", (int)(argv[i].size < room ? argv[i].size : room), argv[i].data);
        }
        reply_error(reply, "ERR unknown command '%.*s', with args beginning with: %s", BYTES_SHOWN(argv[0]),
                    buffer_bytes(&text).data);
    }
    buffer_release(&text);
}

const struct command *command_table_find(const struct command_table *table, struct bytes name) {
    const char *bar = memchr(name.data, '|', name.size);
    if (bar == NULL)
        return command_table_resolve(table, &name, 1);
    size_t container_size = (size_t)(bar - name.data);
    const struct record *container = find_top_level(table, (struct bytes){name.data, container_size});
    if (container == NULL)
        return NULL;
    return find_subcommand(container, (struct bytes){bar + 1, name.size - container_size - 1});
}

size_t command_table_count(const struct command_table *table) {
    return table->count;
}

const struct command *command_table_at(const struct command_table *table, size_t index) {
    assert(index < table->count);
    return &table->records[index].command;
}

size_t command_index(const struct command *command) {
    return record_of(command)->index;
}

const char *command_group(const struct command *command) {
    return record_of(command)->group;
}

size_t command_subcommand_count(const struct command *command) {
    return record_of(command)->subcommand_count;
}

const struct command *command_subcommand_at(const struct command *command, size_t index) {
    assert(index < command_subcommand_count(command));
    return &record_of(command)[1 + index].command;
}
