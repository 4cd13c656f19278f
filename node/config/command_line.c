/* lapse-server's arguments, which are redis-server's. */
#include "node/base/memory.h"
#include "node/config/checks.h"
#include "node/config/text_file.h"
#include "node/config/types.h"
#include "node/config/word_list.h"

static bool is_flag(const char *argument) {
    return strncmp(argument, "--", 2) == 0;
}

static void print_help(void) {
    puts("Usage: lapse-server [FILE] [--directive value ...] [-]\n"
         "       lapse-server --help | --version\n"
         "\n"
         "Runs one node. FILE is in the format of redis.conf, and - reads more of it from standard input.\n"
         "Flags override both. Each directive is shown with its default; CONFIG SET can change those with a "
         "*.\n");
    for (size_t i = 0; i < setting_count(); i++) {
        const struct setting *setting = setting_at(i);
        if (setting->offset != 0)
            printf("%c --%s %s\n      %s\n", setting->kind == SETTING_LIVE ? '*' : ' ', setting->name,
                   setting->initial[0] != '\0' ? setting->initial : "\"\"", setting->summary);
    }
    puts("\nRedis's tuning directives are accepted and have no effect. docs/configuration.md lists them.");
}

/* Answers an argument that asks a question. */
static bool answer(const char *argument) {
    if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0)
        print_help();
    else if (strcmp(argument, "--version") == 0 || strcmp(argument, "-v") == 0)
        puts("lapse-server " LAPSE_VERSION);
    else
        return false;
    return true;
}

/* Reads the flag at argv[*next] and its values, and moves past them. */
static bool read_flag(struct loader *loader, int argc, char **argv, int *next) {
    int position = (*next)++;
    /* One argument may hold both name and values, as in "--port 6380". */
    struct word_list flag;
    if (!word_list_split(&flag, bytes_from_text(argv[position] + 2)) || flag.count == 0) {
        word_list_release(&flag);
        return refuse(&loader->error,
                      "command line: argument %d is not a flag (hint: write --directive value)", position);
    }
    loader->settings->has_replicaof_flag |= setting_find(flag.words[0]) == setting_find(BYTES("replicaof"));
    struct buffer words = {0};
    for (size_t i = 0; i < flag.count; i++)
        *BUFFER_PUSH(&words, struct bytes) = flag.words[i];

    /* The first value may start with dashes, as a password can. Only --save may have no value. */
    if (flag.count == 1 && bytes_is_word(flag.words[0], "save") && (*next == argc || is_flag(argv[*next])))
        *BUFFER_PUSH(&words, struct bytes) = BYTES("");
    while (*next < argc && (BUFFER_COUNT(&words, struct bytes) == 1 || !is_flag(argv[*next])))
        *BUFFER_PUSH(&words, struct bytes) = bytes_from_text(argv[(*next)++]);

    bool loaded =
        loader_read_flag(loader, BUFFER_ITEMS(&words, struct bytes), BUFFER_COUNT(&words, struct bytes));
    buffer_release(&words);
    word_list_release(&flag);
    return loaded;
}

/* Reads the file and standard input, and narrows the arguments to the flags. */
static bool read_files(struct loader *loader, int *argc, char **argv, int *next) {
    if (*next < *argc && argv[*next][0] != '-') {
        const char *path = argv[(*next)++];
        free(loader->settings->file);
        loader->settings->file = absolute_path(bytes_from_text(path));
        if (!loader_read_file(loader, path))
            return false;
    }
    if (*next < *argc && strcmp(argv[*next], "-") == 0)
        (*next)++;
    else if (*next < *argc && strcmp(argv[*argc - 1], "-") == 0)
        (*argc)--;
    else
        return true;
    return loader_read_file(loader, "/dev/stdin");
}

static enum settings_outcome read_arguments(struct loader *loader, int argc, char **argv) {
    int next = 1;
    if (!read_files(loader, &argc, argv, &next))
        return SETTINGS_REFUSED;
    while (next < argc) {
        if (answer(argv[next]))
            return SETTINGS_ANSWERED;
        if (!is_flag(argv[next])) {
            refuse(
                &loader->error,
                "command line: argument %d is not a flag (hint: give one file first, then --directive value)",
                next);
            return SETTINGS_REFUSED;
        }
        if (!read_flag(loader, argc, argv, &next))
            return SETTINGS_REFUSED;
    }
    return check_loaded_settings(loader) ? SETTINGS_READY : SETTINGS_REFUSED;
}

enum settings_outcome settings_from_arguments(struct settings *settings, int argc, char **argv) {
    settings_init(settings);
    struct loader loader;
    loader_init(&loader, settings);
    enum settings_outcome outcome = read_arguments(&loader, argc, argv);
    if (outcome == SETTINGS_REFUSED)
        fprintf(stderr, "lapse-server: %s\n", loader.error.data);
    loader_release(&loader);
    return outcome;
}
