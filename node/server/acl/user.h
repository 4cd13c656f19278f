/* A user: passwords and selectors, and the rules that change them. */
#pragma once

#include "node/server/acl/selector.h"

enum { SHA256_BYTES = 32 };

/* A password's SHA-256. */
struct password_digest {
    unsigned char bytes[SHA256_BYTES];
};

/* All zeroes is a user that is off and may do nothing. */
struct user {
    bool is_unrestricted; /* Follows from the first selector. */
    bool is_on, takes_any_password;
    char *name;
    struct buffer passwords; /* Of struct password_digest. */
    struct buffer selectors; /* Of struct selector. The first has the rules outside parentheses. */
};

/* What rules mean on this node. */
struct rule_context {
    const struct command_table *table;
    bool grants_all_channels; /* acl-pubsub-default */
};

/* It starts as after the rule "reset". The caller owns the results. */
struct user *user_create(struct bytes name, const struct rule_context *context);
struct user *user_copy(const struct user *user);
void user_destroy(struct user *user);

/* A selector may be spread over several rules. On failure it has applied only some, and appends the cause,
 * which repeats no password, to why. */
bool user_apply(struct user *user, const struct rule_context *context, const struct bytes *rules,
                size_t count, struct buffer *why);
/* Replaces its passwords, as requirepass does. An empty one lets any in. */
void user_set_password(struct user *user, struct bytes password);

struct password_digest password_digest_of(struct bytes password);
void password_digest_describe(const struct password_digest *digest, struct buffer *out);
/* The digest is NULL if no password was given. */
bool user_accepts(const struct user *user, const struct password_digest *digest);
/* Appends its line of an ACL file, without a line ending. */
void user_describe(const struct user *user, struct buffer *out);

static inline size_t user_selector_count(const struct user *user) {
    return BUFFER_COUNT(&user->selectors, struct selector);
}

static inline struct selector *user_selector(const struct user *user, size_t index) {
    return BUFFER_ITEMS(&user->selectors, struct selector) + index;
}
