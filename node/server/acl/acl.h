/* A node's users at work: logins, checks, and what a change of users does to connected clients. The server's
 * lock guards it all. A user never changes: a new one takes its place, here and in each of its clients. */
#pragma once

#include "node/server/acl/denials.h"
#include "node/server/acl/users.h"

struct server;

struct acl {
    struct users users;
    struct user *default_user; /* One of them. */
    struct user *nobody;       /* For the clients of a deleted user, until they have closed. */
    bool is_edited;            /* By a command, since the start. */
    struct denials denials;
    struct needs needs[MAX_COMMANDS];
};

/* Sets server->acl, which starts with only a default user that is off. */
void acl_create(struct server *server);
void acl_destroy(struct acl *acl);

/* These need the lock in either way. Those that take a call log a denial. */

/* For a client whose user is not unrestricted. Writes the error if it does. */
bool acl_refuses(const struct call *call);
/* Returns false after replying with an error. The client then keeps whatever access it had. */
bool acl_log_in(struct call *call, struct bytes name, struct bytes password);
/* Gives a client the default user, as when it connects. */
void acl_log_out(struct client *client);
/* Whether those credentials may use the command with that index. The name is empty for the default user, and
 * the digest NULL for no password. */
bool acl_admits(const struct acl *acl, struct bytes name, const struct password_digest *digest, size_t index);
/* Whether a peer may replicate, in the same way. */
bool acl_admits_peer(const struct acl *acl, const char *name, const unsigned char *digest);
void acl_explain(const struct user *user, struct denial denial, bool names_object, struct buffer *out);

/* The rest needs it exclusively. The caller is the client whose command it is, or NULL. A function that
 * returns false has changed nothing, and has appended the cause to why. */

/* Replaces all users with those of aclfile, or of the user directives. */
bool acl_load(struct server *server, struct client *caller, struct buffer *why);
/* The words are a name and its rules. */
bool acl_set_user(struct client *caller, const struct bytes *words, size_t count, struct buffer *why);
/* Returns whether there was one. Not for the default user. */
bool acl_delete_user(struct client *caller, struct bytes name);
/* Makes requirepass the default user's one password. */
void acl_follow_requirepass(struct client *caller);
/* Has CONFIG REWRITE save the users as they are now, unless they belong in aclfile. */
void acl_update_directives(struct server *server);
