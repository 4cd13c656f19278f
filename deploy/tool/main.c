/* lapse, the operator's tool. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "deploy/tool/complain.h"
#include "deploy/tool/subcommand.h"

static const struct subcommand *const subcommands[] = {
    &up_subcommand,     &certs_subcommand, &status_subcommand, &check_subcommand,
    &verify_subcommand, &drill_subcommand, &log_subcommand};

static void print_overview(FILE *stream) {
    fputs("Usage: lapse COMMAND [ARGUMENT...]\n"
          "       lapse COMMAND --help\n"
          "       lapse --version\n\n"
          "Commands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        fprintf(stream, "  %-8s%s\n", subcommands[i]->name, subcommands[i]->summary);
}

static void print_usage(FILE *stream, const struct subcommand *subcommand) {
    fprintf(stream, "Usage: lapse %s %s\n", subcommand->name, subcommand->arguments);
}

static bool asks_for_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int run(const struct subcommand *subcommand, int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (asks_for_help(argv[i])) {
            print_usage(stdout, subcommand);
            printf("\n%s\n\n%s", subcommand->summary, subcommand->details);
            return EXIT_SUCCESS;
        }
    }
    int status = subcommand->run(argc, argv);
    if (status == EXIT_USAGE)
        print_usage(stderr, subcommand);
    return status == COULD_NOT_RUN ? EXIT_USAGE : status;
}

int main(int argc, char **argv) {
    setlinebuf(stdout); /* A script may be waiting on a pipe for the next line. */
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    if (asks_for_help(argv[1])) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("lapse " LAPSE_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (strcmp(argv[1], subcommands[i]->name) == 0)
            return run(subcommands[i], argc - 1, argv + 1);
    complain("unknown command \"%s\"", argv[1]);
    print_overview(stderr);
    return EXIT_USAGE;
}
