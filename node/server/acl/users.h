/* Users by name, and their form as lines of text. */
#pragma once

#include "node/server/acl/user.h"

#define DEFAULT_USER "default"

/* Owns its users. All zeroes is empty. */
struct users {
    struct buffer sorted; /* Of struct user *, by name. */
};

void users_release(struct users *users);
/* Borrowed, or NULL. */
struct user *users_find(const struct users *users, struct bytes name);
/* Takes the user over. The caller gets the one that it replaces, or NULL. */
struct user *users_put(struct users *users, struct user *user);
/* The caller gets the user, or NULL. */
struct user *users_take(struct users *users, struct bytes name);

/* Makes a changed copy of the named user, or a new one. The caller owns the result. On failure returns NULL,
 * and appends the cause to why. The words are a name and its rules. */
struct user *users_draft(const struct users *users, const struct rule_context *context,
                         const struct bytes *words, size_t count, struct buffer *why);

/* Adds the users of an ACL file, or appends the first fault, with its place, to why. */
bool users_read(struct users *users, const struct rule_context *context, const char *path,
                struct buffer *why);
void users_describe(const struct users *users, struct buffer *out);
/* Appends the words of such a line, which has no quotes, as struct bytes. */
void users_split_line(struct bytes line, struct buffer *words);

static inline size_t users_count(const struct users *users) {
    return BUFFER_COUNT(&users->sorted, struct user *);
}

static inline struct user *users_at(const struct users *users, size_t index) {
    return BUFFER_ITEMS(&users->sorted, struct user *)[index];
}
