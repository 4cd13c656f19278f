#include "node/commands/categories.h"

/* A command is in a category if it has the flag or the class, or if it lacks the absent flag. */
static const struct category {
    const char *name;
    enum command_flags flag, absent_flag;
    enum command_class class;
} categories[] = {
    {"@keyspace", .class = CLASS_KEYSPACE},
    {"@read", .flag = COMMAND_READONLY},
    {"@write", .flag = COMMAND_WRITE},
    {"@set", .class = CLASS_SET},
    {"@sortedset", .class = CLASS_SORTEDSET},
    {"@list", .class = CLASS_LIST},
    {"@hash", .class = CLASS_HASH},
    {"@string", .class = CLASS_STRING},
    {"@hyperloglog", .class = CLASS_HYPERLOGLOG},
    {"@bitmap", .class = CLASS_BITMAP},
    {"@stream", .class = CLASS_STREAM},
    {"@scripting", .class = CLASS_SCRIPTING},
    {"@pubsub", .flag = COMMAND_PUBSUB},
    {"@admin", .flag = COMMAND_ADMIN},
    {"@fast", .flag = COMMAND_FAST},
    {"@slow", .absent_flag = COMMAND_FAST},
    {"@blocking", .flag = COMMAND_BLOCKING},
    {"@dangerous", .flag = COMMAND_ADMIN, .class = CLASS_DANGEROUS},
    {"@connection", .class = CLASS_CONNECTION},
    {"@transaction", .class = CLASS_TRANSACTION},
    {.name = "@geo"}, /* Empty, but rules written for Redis may name it. */
};

const struct category *category_find(struct bytes name) {
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        if (bytes_is_word(name, categories[i].name + strlen("@")))
            return &categories[i];
    return NULL;
}

void reply_category_names(struct reply *reply) {
    reply_array(reply, COUNT_OF(categories));
    for (size_t i = 0; i < COUNT_OF(categories); i++)
        reply_text(reply, categories[i].name + strlen("@"));
}

bool category_has(const struct category *category, const struct command *command) {
    /* Granting @write must not grant an administrator's command, which no key pattern confines. */
    unsigned flags =
        command->flags & COMMAND_ADMIN ? command->flags & ~(unsigned)COMMAND_WRITE : command->flags;
    return (flags & category->flag) || (~flags & category->absent_flag) ||
           (command->classes & category->class);
}

void reply_categories_of(struct reply *reply, const struct command *command) {
    size_t mark = reply_mark(reply), count = 0;
    for (size_t i = 0; i < COUNT_OF(categories); i++) {
        if (category_has(&categories[i], command)) {
            reply_status(reply, categories[i].name);
            count++;
        }
    }
    reply_set_at(reply, mark, count);
}
