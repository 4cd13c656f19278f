/* What the subcommands' command lines have in common. Each function complains when it returns false. */
#pragma once

#include <stdbool.h>

bool option_number(const char *option, const char *text, int least, int most, int *number);
/* For a result of getopt_long() that names no option. */
bool option_refuse(int letter, const char *argument);
