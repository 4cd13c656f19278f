/* lapse up: a group on this machine, with nothing to configure. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "deploy/tool/address.h"
#include "deploy/tool/certs/certificate_folder.h"
#include "deploy/tool/complain.h"
#include "deploy/tool/option.h"
#include "deploy/tool/subcommand.h"
#include "deploy/tool/up/group.h"

enum { MAX_REPLICAS = 64 };

struct options {
    int port, replica_count;
    const char *folder;
};

static bool take_option(void *context, int letter, const char *argument) {
    struct options *options = context;
    switch (letter) {
    case 'p':
        return option_number("--port", optarg, 1, MAX_PORT, &options->port);
    case 'r':
        return option_number("--replicas", optarg, 0, MAX_REPLICAS, &options->replica_count);
    case 'd':
        options->folder = optarg;
        return optarg[0] != '\0' || complain("--dir needs a value");
    default:
        return option_refuse(letter, argument);
    }
}

static bool parse_options(struct options *options, int argc, char **argv) {
    static const struct option known[] = {{"port", required_argument, NULL, 'p'},
                                          {"replicas", required_argument, NULL, 'r'},
                                          {"dir", required_argument, NULL, 'd'},
                                          {0}};
    if (!option_take_all(argc, argv, known, take_option, options))
        return false;
    return options->port + options->replica_count <= MAX_PORT ||
           complain("the last replica would need port %d, but ports end at %d; choose a lower --port",
                    options->port + options->replica_count, MAX_PORT);
}

static bool find_server(struct path *server) {
    struct path folder;
    if (!path_find_own_folder(&folder))
        return false;
    *server = path_format("%s/lapse-server", folder.text);
    return access(server->text, X_OK) == 0 ||
           complain("cannot run %s: %s; keep lapse and lapse-server in one folder", server->text,
                    strerror(errno));
}

static bool prepare_folder(struct group_plan *plan, const char *name) {
    char *const no_hosts[] = {NULL};
    if (!path_make_folder(name, &plan->folder))
        return false;
    struct path certificates = path_format("%s/certs", plan->folder.text);
    return path_make_folder(certificates.text, &plan->certificate_folder) &&
           certificate_folder_fill(&plan->certificate_folder, no_hosts, NULL);
}

static int run(int argc, char **argv) {
    struct options options = {.port = 6379, .replica_count = 2, .folder = "lapse-data"};
    if (!parse_options(&options, argc, argv))
        return EXIT_USAGE;
    struct group_plan plan = {.port = options.port, .replica_count = options.replica_count};
    bool is_done =
        find_server(&plan.server_program) && prepare_folder(&plan, options.folder) && group_run(&plan);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct subcommand up_subcommand = {
    .name = "up",
    .arguments = "[--port 6379] [--replicas 2] [--dir DIR]",
    .summary = "Run a primary and its replicas on this machine until Ctrl-C.",
    .details = "  --port PORT       the primary's port; the replicas take the next ones\n"
               "  --replicas COUNT  from 0 to 64\n"
               "  --dir DIR         for certificates, logs and data; ./lapse-data by default\n",
    .run = run,
};
