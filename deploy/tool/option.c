#include "deploy/tool/option.h"

#include "deploy/tool/complain.h"
#include "node/base/integer.h"

bool option_take_all(int argc, char **argv, const struct option *known, option_take_fn *take, void *context) {
    while (optind < argc) {
        const char *argument = argv[optind];
        if (!take(context, getopt_long(argc, argv, "-:", known, NULL), argument))
            return false;
    }
    return true;
}

bool option_number(const char *option, const char *text, int least, int most, int *number) {
    int64_t value;
    if (!integer_parse(bytes_from_text(text), &value) || value < least || value > most)
        return complain("%s takes a number from %d to %d, not \"%s\"", option, least, most, text);
    *number = (int)value;
    return true;
}

bool option_refuse(int letter, const char *argument) {
    if (letter == ':')
        return complain("%s needs a value", argument);
    return complain("unknown option \"%s\"", argument);
}
