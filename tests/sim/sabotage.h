/* Faults that the linker puts into the product, to show that the checks can fail. */
#pragma once

enum sabotage {
    SABOTAGE_NONE,
    SABOTAGE_FENCING,  /* A member says that it is fenced, and goes on confirming for the old primary. */
    SABOTAGE_CATCH_UP, /* A takeover does not fetch a longer log. */
    SABOTAGE_CLOCK,    /* A new primary goes by its own wall clock. */
};

void sabotage_set(enum sabotage sabotage);
