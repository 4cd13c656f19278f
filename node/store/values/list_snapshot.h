/* A list's record() and follow(): see value_kind.h. */
#pragma once

#include "node/store/entry.h"
#include "node/store/recorder.h"

uint64_t list_record(const struct entry *entry, uint64_t cursor, const struct change *to,
                     struct recorder *recorder);
uint64_t list_follow(const struct entry *entry, uint64_t cursor, const struct change *change,
                     struct recorder *recorder);
