/* What the files of list commands share. */
#pragma once

#include "node/commands/command.h"

enum list_end { AT_HEAD, AT_TAIL };

/* Whether a list, which is NULL if absent, can take more elements. Replies with an error if not. */
bool check_list_room(struct call *call, const struct entry *entry, size_t added);
/* Replies with count elements, beginning at the index and going toward that end. Writes no header. */
void reply_list_elements(struct reply *reply, const struct entry *entry, size_t index, size_t count,
                         enum list_end toward);
/* Leaves an emptied list for the caller to delete. */
void keyspace_remove_elements(struct keyspace *keyspace, struct key *key, size_t index, size_t count,
                              enum cause cause);
