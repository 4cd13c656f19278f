/* lapse verify: the command line and the verdict. */
#include <signal.h>

#include "deploy/tool/complain.h"
#include "deploy/tool/escape.h"
#include "deploy/tool/option.h"
#include "deploy/tool/subcommand.h"
#include "deploy/tool/verify/comparison.h"
#include "node/base/memory.h"

enum { DEFAULT_PATIENCE_SECONDS = 30 };

struct verification {
    struct panel panel;
    struct access access;
};

static bool take_option(void *context, int letter, const char *argument) {
    struct verification *verification = context;
    struct address address;
    switch (letter) {
    case NOT_AN_OPTION:
        return address_take_argument(&address, optarg) && panel_add(&verification->panel, &address);
    case 'a':
        return option_number("--patience", optarg, 1, 3600, &verification->panel.patience_seconds);
    default:
        return access_take_option(&verification->access, letter, optarg) || option_refuse(letter, argument);
    }
}

static bool parse(struct verification *verification, int argc, char **argv) {
    static const struct option known[] = {{"patience", required_argument, NULL, 'a'}, ACCESS_OPTIONS, {0}};
    verification->panel.patience_seconds = DEFAULT_PATIENCE_SECONDS;
    return option_take_all(argc, argv, known, take_option, verification) &&
           (verification->panel.count > 0 || complain("name the primary, as HOST:PORT")) &&
           access_prepare(&verification->access);
}

static void print_difference(const struct panel *panel, const struct difference *difference) {
    struct buffer name = {0};
    escape_terminal(&name, difference->key.name);
    printf("%s: db %zu %s \"%s\" %s\n", panel->nodes[difference->node].address.text,
           (size_t)difference->key.db, difference->key.type == DIGEST_POLICY ? "policy" : "key", name.data,
           difference->what);
    buffer_release(&name);
}

static void print_equal(const struct panel *panel, size_t key_count) {
    printf("Equal: %zu key%s on %s", key_count, key_count == 1 ? "" : "s", panel->nodes[0].address.text);
    for (size_t i = 1; i < panel->count; i++)
        printf(", %s", panel->nodes[i].address.text);
    puts(".");
}

static int give_verdict(const struct panel *panel, const struct comparison *comparison, bool has_finished) {
    size_t count = BUFFER_COUNT(&comparison->differences, struct difference);
    if (count == 0 && comparison->unequal_count == 0) {
        if (!has_finished)
            return COULD_NOT_RUN;
        print_equal(panel, comparison->key_count);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < count; i++)
        print_difference(panel, &BUFFER_ITEMS(&comparison->differences, struct difference)[i]);
    printf("Different: %zu difference%s named, among %zu keys.\n", count, count == 1 ? "" : "s",
           comparison->key_count);
    if (comparison->listed_count < comparison->unequal_count)
        printf("There are more: %zu of the %d buckets of keys differ, and %zu were searched.\n",
               comparison->unequal_count, DIGEST_BUCKETS, comparison->listed_count);
    else if (count == 0)
        puts("What differed was overwritten or deleted before it could be named.");
    return EXIT_FAILURE;
}

static int run(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN);
    struct verification *verification = memory_allocate_zeroed(sizeof *verification);
    struct panel *panel = &verification->panel;
    int status = parse(verification, argc, argv) ? COULD_NOT_RUN : EXIT_USAGE;
    if (status != EXIT_USAGE && panel_open(panel, &verification->access)) {
        struct comparison comparison = {0};
        bool has_finished = comparison_run(&comparison, panel);
        status = give_verdict(panel, &comparison, has_finished);
        comparison_release(&comparison);
    }
    panel_close(panel);
    access_release(&verification->access);
    free(verification);
    return status;
}

const struct subcommand verify_subcommand = {
    .name = "verify",
    .arguments = "PRIMARY:PORT [REPLICA:PORT...] [OPTION...]",
    .summary = "Compare the data of a primary and its replicas, and name the keys that differ.",
    .details =
        "It changes no key and pauses no write. Without a list of replicas, it asks the primary for them.\n"
        "Exits with 0 if they are equal, 1 if they differ, and 2 if it could not tell.\n\n"
        "  --patience SECONDS        how long to wait for a reply, or a replica that lags (30)\n" ACCESS_HELP,
    .run = run,
};
