/* Files that the user named for a report. Both functions complain if they fail. */
#pragma once

#include "node/base/bytes.h"

/* Call first, so that a wrong name does not cost a whole run. It leaves all as it was. */
bool report_file_try(const char *name);
bool report_file_write(const char *name, struct bytes content);
