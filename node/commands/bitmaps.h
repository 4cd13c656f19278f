/* What the files of bitmap commands share. */
#pragma once

#include "node/base/bits.h"
#include "node/commands/command.h"

/* Reads an offset that counts in steps of so many bits. False means that it has replied with an error. */
bool parse_bit_offset(struct call *call, struct bytes text, unsigned step, uint64_t *offset);
/* Changes nothing, and so does not take the cause, if the string has these bits already. */
void write_bits(struct call *call, struct key *key, struct bit_range range, uint64_t value,
                enum cause *cause);
