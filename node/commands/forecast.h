#pragma once

#include "node/commands/command.h"

void command_forecast(struct call *call);
