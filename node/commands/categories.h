/* The ACL categories of commands. */
#pragma once

#include "node/commands/command.h"

struct category;

/* By name, without the @, in any letter case; or NULL. */
const struct category *category_find(struct bytes name);
bool category_has(const struct category *category, const struct command *command);
void reply_category_names(struct reply *reply);
/* As COMMAND INFO gives them. */
void reply_categories_of(struct reply *reply, const struct command *command);
