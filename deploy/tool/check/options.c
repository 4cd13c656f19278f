#include "deploy/tool/check/options.h"

#include <limits.h>
#include <stdlib.h>

#include "deploy/tool/complain.h"
#include "deploy/tool/option.h"

enum { MAX_PREFIX_BYTES = 64 };

static bool add_address(struct check_options *options, const char *text) {
    if (options->address_count == MAX_NODES)
        return complain("a check takes at most %d addresses", MAX_NODES);
    return address_take_argument(&options->addresses[options->address_count++], text);
}

static bool take_option(void *context, int letter, const char *argument) {
    struct check_options *options = context;
    switch (letter) {
    case NOT_AN_OPTION:
        return add_address(options, optarg);
    case 's':
        return option_number("--seconds", optarg, 1, 3600, &options->seconds);
    case 'w':
        return option_number("--rate", optarg, 100, 20000, &options->writes_per_second);
    case 'e':
        return option_number("--seed", optarg, 0, INT_MAX, &options->seed);
    case 't':
        return option_number("--tolerance-ms", optarg, 0, 10000, &options->tolerance_ms);
    case 'a':
        return option_number("--patience", optarg, 1, 3600, &options->patience_seconds);
    case 'p':
        options->prefix = optarg;
        return strlen(optarg) <= MAX_PREFIX_BYTES ||
               complain("--prefix takes at most %d bytes", MAX_PREFIX_BYTES);
    case 'n':
        options->sentinel_name = optarg;
        return true;
    case 'N':
        options->sentinel_access.password = optarg;
        return true;
    case 'r':
        options->report_file = optarg;
        return true;
    case 'j':
        options->is_json = true;
        return true;
    case 'c':
        options->is_controlled = true;
        return true;
    default:
        return access_take_option(&options->access, letter, optarg) || option_refuse(letter, argument);
    }
}

bool check_options_parse(struct check_options *options, int argc, char **argv) {
    static const struct option known[] = {{"seconds", required_argument, NULL, 's'},
                                          {"rate", required_argument, NULL, 'w'},
                                          {"seed", required_argument, NULL, 'e'},
                                          {"tolerance-ms", required_argument, NULL, 't'},
                                          {"patience", required_argument, NULL, 'a'},
                                          {"prefix", required_argument, NULL, 'p'},
                                          {"sentinel", required_argument, NULL, 'n'},
                                          {"sentinel-password", required_argument, NULL, 'N'},
                                          {"report", required_argument, NULL, 'r'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"control", no_argument, NULL, 'c'},
                                          ACCESS_OPTIONS,
                                          {0}};
    *options = (struct check_options){.seconds = 10,
                                      .writes_per_second = 1000,
                                      .seed = 1,
                                      .tolerance_ms = 50,
                                      .patience_seconds = 10,
                                      .prefix = "lapse-check:",
                                      .sentinel_access.password = getenv("LAPSE_SENTINEL_PASSWORD")};
    if (!option_take_all(argc, argv, known, take_option, options))
        return false;
    if (options->address_count == 0)
        return complain("name a %s, as HOST:PORT", options->sentinel_name != NULL ? "Sentinel" : "node");
    if (!access_prepare(&options->access))
        return false;
    options->sentinel_access.tls = options->access.tls;
    options->sentinel_access.tls_name = options->access.tls_name;
    return true;
}
