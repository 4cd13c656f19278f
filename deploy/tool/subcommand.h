/* What `lapse NAME ...` can do. main.c lists them. */
#pragma once

/* Beside EXIT_SUCCESS and EXIT_FAILURE: the command line was wrong, and nothing was done. */
enum { EXIT_USAGE = 2 };

struct subcommand {
    const char *name, *arguments, *summary, *details;
    /* argv[0] is the name. Returns the exit status, having explained any failure. */
    int (*run)(int argc, char **argv);
};

extern const struct subcommand certs_subcommand, log_subcommand, up_subcommand;
