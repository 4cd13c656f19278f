/* What the subcommands' command lines have in common. Each function complains when it returns false. */
#pragma once

#include <getopt.h>
#include <stdbool.h>

/* The letter of an argument that is no option. */
enum { NOT_AN_OPTION = 1 };

/* Gets the option's letter, with its value in optarg, and the argument as it was typed. */
typedef bool option_take_fn(void *context, int letter, const char *argument);

/* Passes on each argument in turn, until one is not taken. */
bool option_take_all(int argc, char **argv, const struct option *known, option_take_fn *take, void *context);
/* For a letter that a subcommand does not take. */
bool option_refuse(int letter, const char *argument);

bool option_number(const char *option, const char *text, int least, int most, int *number);
