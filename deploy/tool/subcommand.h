/* What `lapse NAME ...` can do. main.c lists them. */
#pragma once

/* Beside EXIT_SUCCESS and EXIT_FAILURE: the command line was wrong, and nothing was done. */
enum { EXIT_USAGE = 2 };
/* The command line was right, but there is no verdict. The process exits with EXIT_USAGE all the same. */
enum { COULD_NOT_RUN = -1 };

struct subcommand {
    const char *name, *arguments, *summary, *details;
    /* argv[0] is the name. Returns the exit status, having explained any failure. */
    int (*run)(int argc, char **argv);
};

extern const struct subcommand certs_subcommand, check_subcommand, drill_subcommand, log_subcommand,
    status_subcommand, up_subcommand, verify_subcommand;
