/* lapse certs: the certificates that a group needs. */
#include <stdlib.h>

#include "deploy/tool/certs/certificate.h"
#include "deploy/tool/certs/certificate_folder.h"
#include "deploy/tool/complain.h"
#include "deploy/tool/subcommand.h"

static bool check_arguments(int argc, char **argv) {
    if (argc < 2 || argv[1][0] == '\0')
        return complain("name a folder for the certificates");
    if (argv[1][0] == '-')
        return complain("unknown option \"%s\"", argv[1]);
    for (int i = 2; i < argc; i++)
        if (!certificate_can_name(argv[i]))
            return complain(
                "\"%s\" is neither a host name nor an IP address; give each host as an argument of "
                "its own, without a port",
                argv[i]);
    return true;
}

static int run(int argc, char **argv) {
    if (!check_arguments(argc, argv))
        return EXIT_USAGE;
    struct path folder;
    bool is_done = path_make_folder(argv[1], &folder) && certificate_folder_fill(&folder, argv + 2, stdout);
    return is_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct subcommand certs_subcommand = {
    .name = "certs",
    .arguments = "DIR [HOST...]",
    .summary = "Make the TLS certificates for a group and its clients.",
    .details = "Writes into DIR whichever of these are missing, and overwrites nothing:\n"
               "  ca.crt, ca.key          the authority that signs the other two\n"
               "  node.crt, node.key      for every node; names localhost, 127.0.0.1, ::1 and each HOST\n"
               "  client.crt, client.key  for applications; cannot be used to replicate\n",
    .run = run,
};
