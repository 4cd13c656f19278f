#include <stdlib.h>

#include "node/server/server.h"

int main(int argc, char **argv) {
    struct settings settings;
    enum settings_outcome outcome = settings_from_arguments(&settings, argc, argv);
    if (outcome == SETTINGS_READY)
        return server_run(&settings);
    settings_release(&settings);
    return outcome == SETTINGS_ANSWERED ? EXIT_SUCCESS : EXIT_FAILURE;
}
