/* Asks all the known addresses at once, each on a thread, and learns of more from the answers. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "deploy/tool/status/reading.h"

enum { SURVEY_MAX_PROBES = 128, NO_PROBE = SURVEY_MAX_PROBES };

struct probe {
    struct survey *survey;
    struct address address;
    bool is_given;  /* On the command line. */
    bool is_wanted; /* Unless this is set again after a round, the next one forgets it. */
    struct reading reading;

    bool is_asking;
    int64_t due_us; /* A round waits no longer for it. */
    pthread_t thread;
    atomic_bool has_finished;
    /* While it is asking, these are its thread's. */
    struct connection connection;
    struct reading next_reading;
};

/* Starts as all zeroes but for the first two fields. */
struct survey {
    const struct access *access; /* Borrowed. */
    int timeout_ms;
    struct probe *probes[SURVEY_MAX_PROBES];
    size_t count;
    bool discovers;
    bool has_overflowed; /* The last round heard of more addresses than there is room for. */
    sem_t finished;
};

/* Returns false if there is no room. */
bool survey_add(struct survey *survey, const struct address *address);
/* After the given addresses have been added. From just one, it will find the rest of the group. */
void survey_open(struct survey *survey);
/* Renews the readings. A silent address delays the round in which it falls silent, and hardly any later one.
 */
void survey_round(struct survey *survey);
/* Returns false if a thread is still waiting. The survey and its access must then last until the exit. */
bool survey_close(struct survey *survey);

/* The place of the probe for the node at this address, by preference one that has answered; or NO_PROBE. */
size_t survey_find(const struct survey *survey, const struct address *address);
