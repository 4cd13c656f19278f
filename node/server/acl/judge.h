/* Whether a user may make a call. Changes nothing. */
#pragma once

#include "node/server/acl/needs.h"
#include "node/server/acl/user.h"

/* Where several selectors object, the later reason here is reported, and then the later argument. */
enum denial_reason { DENIED_NOTHING, DENIED_COMMAND, DENIED_KEY, DENIED_CHANNEL, DENIED_LOGIN };

struct denial {
    enum denial_reason reason;
    struct bytes object; /* Borrowed from the call. */
    size_t index;        /* Of the argument. */
};

/* It reads only the call's command and arguments, whose number must suit the command. */
struct denial judge_call(const struct user *user, const struct needs needs[MAX_COMMANDS],
                         const struct call *call);
bool judge_allows_channel(const struct user *user, struct bytes name, bool is_pattern);
bool judge_allows_command(const struct user *user, size_t index);
