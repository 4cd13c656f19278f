/* Figures for people, in a few columns each. */
#pragma once

#include <stdint.h>

#include "deploy/tool/phrase.h"

struct phrase amount_count(double count);     /* 950, 12.3k, 4.5M */
struct phrase amount_bytes(double bytes);     /* 512 B, 1.5 MB */
struct phrase amount_ms(int64_t duration_ms); /* 40 ms, 2.5 s, 12 min */
/* Exact, but for the seconds beside hours and the minutes beside days: 45s, 12m30s, 2h. */
struct phrase amount_span(int64_t duration_s);
/* Only all is 100%, and only none is 0%. */
struct phrase amount_share(double share);
