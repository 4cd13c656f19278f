/* The version of Redis whose commands and replies lapse has. */
#pragma once

#define REDIS_COMMAND_LEVEL "7.4.0"
enum { REDIS_COMMAND_LEVEL_NUMBER = 0x070400 };
