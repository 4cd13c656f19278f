#pragma once

#include "deploy/tool/check/run.h"

/* Runs the check to its end, and completes its history. Complains if no write was ever acknowledged. */
bool conduct(struct run *run);
