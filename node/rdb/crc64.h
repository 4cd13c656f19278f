#pragma once

#include <stdint.h>

#include "node/base/bytes.h"

/* RDB's checksum: the polynomial 0xad93d23594c935a9, reflected, from 0 and with no final inversion. */
uint64_t crc64(struct bytes bytes);
