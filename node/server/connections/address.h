#pragma once

#include "node/server/client.h"

/* Writes both ends of a connected socket as HOST:PORT. Returns whether the other end is on loopback. */
bool address_describe_ends(int socket, char remote[ADDRESS_TEXT_BYTES], char local[ADDRESS_TEXT_BYTES]);
