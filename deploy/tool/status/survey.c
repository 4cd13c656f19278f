#include "deploy/tool/status/survey.h"

#include <assert.h>
#include <sys/param.h>

#include "deploy/tool/clock.h"
#include "deploy/tool/for_each.h"
#include "deploy/tool/info.h"
#include "node/base/memory.h"

/* For an address that failed the last time. A later answer counts in the next round. */
enum { BRIEF_WAIT_MS = 100 };

/* Higher is better, and 0 is not at all. A node may have been dialled by a name, or on its TLS port, while
 * the others know it by IP address and ordinary port. */
static int how_well_it_reaches(const struct probe *probe, const struct address *address) {
    const struct reading *reading = &probe->reading;
    if (strcmp(address->host, probe->address.host) != 0 && strcmp(address->host, reading->peer.host) != 0)
        return 0;
    if (strcmp(address->port, probe->address.port) == 0)
        return reading_has_answered(reading) ? 3 : 1;
    bool is_own_port = info_integer(bytes_from_text(address->port), 0) == reading->port;
    return probe->survey->access->uses_tls && is_own_port ? 2 : 0;
}

size_t survey_find(const struct survey *survey, const struct address *address) {
    size_t found = NO_PROBE;
    int best = 0;
    for (size_t i = 0; i < survey->count; i++) {
        int score = how_well_it_reaches(survey->probes[i], address);
        if (score > best) {
            best = score;
            found = i;
        }
    }
    return found;
}

bool survey_add(struct survey *survey, const struct address *address) {
    if (survey->count == SURVEY_MAX_PROBES)
        return false;
    struct probe *probe = survey->probes[survey->count++] = memory_allocate_zeroed(sizeof *probe);
    probe->survey = survey;
    probe->address = *address;
    return true;
}

void survey_open(struct survey *survey) {
    sem_init(&survey->finished, 0, 0);
    survey->discovers = survey->count == 1;
    for (size_t i = 0; i < survey->count; i++)
        survey->probes[i]->is_given = true;
}

static void *ask(void *context) {
    struct probe *probe = context;
    struct survey *survey = probe->survey;
    probe->next_reading =
        reading_take(&probe->connection, &probe->address, survey->access, survey->timeout_ms);
    probe->has_finished = true;
    sem_post(&survey->finished);
    return NULL;
}

static void start(struct probe *probe) {
    bool has_failed = !reading_has_answered(&probe->reading) && probe->reading.problem[0] != '\0';
    int wait_ms = has_failed ? MIN(BRIEF_WAIT_MS, probe->survey->timeout_ms) : probe->survey->timeout_ms;
    probe->due_us = monotonic_us() + wait_ms * US_PER_MS;
    probe->is_asking = true;
    probe->has_finished = false;
    int error = pthread_create(&probe->thread, NULL, ask, probe);
    assert(error == 0);
}

static void replace_reading(struct probe *probe, const struct reading *reading) {
    reading_release(&probe->reading);
    probe->reading = *reading;
}

/* Returns whether there is a new reading. */
static bool collect(struct probe *probe) {
    if (!probe->is_asking || !probe->has_finished)
        return false;
    pthread_join(probe->thread, NULL);
    probe->is_asking = false;
    replace_reading(probe, &probe->next_reading);
    return true;
}

static void discover(struct survey *survey, const struct reading *reading) {
    FOR_EACH (const struct mention, mention, &reading->mentions) {
        if (survey_find(survey, &mention->address) != NO_PROBE)
            continue;
        if (survey_add(survey, &mention->address))
            start(survey->probes[survey->count - 1]);
        else
            survey->has_overflowed = true;
    }
}

/* Its thread goes on, since a lookup of a name cannot be cut short. */
static void give_up_on(struct probe *probe) {
    if (!reading_has_answered(&probe->reading) && probe->reading.problem[0] != '\0')
        return;
    struct reading silence = {.peer = probe->reading.peer};
    snprintf(silence.problem, sizeof silence.problem, "no answer in %d ms", probe->survey->timeout_ms);
    replace_reading(probe, &silence);
}

static void destroy(struct probe *probe) {
    connection_close(&probe->connection);
    reading_release(&probe->reading);
    free(probe);
}

static void begin_round(struct survey *survey) {
    size_t kept = 0;
    for (size_t i = 0; i < survey->count; i++) {
        struct probe *probe = survey->probes[i];
        collect(probe);
        if (!probe->is_given && !probe->is_wanted && !probe->is_asking) {
            destroy(probe);
            continue;
        }
        survey->probes[kept++] = probe;
        probe->is_wanted = false;
        if (!probe->is_asking)
            start(probe);
    }
    survey->count = kept;
    survey->has_overflowed = false;
}

void survey_round(struct survey *survey) {
    begin_round(survey);
    for (;;) {
        int64_t due_us = 0;
        for (size_t i = 0; i < survey->count; i++) {
            struct probe *probe = survey->probes[i];
            if (collect(probe) && survey->discovers)
                discover(survey, &probe->reading);
            if (probe->is_asking)
                due_us = MAX(due_us, probe->due_us);
        }
        if (due_us <= monotonic_us())
            break;
        struct timespec due = timespec_from_us(due_us);
        sem_clockwait(&survey->finished, CLOCK_MONOTONIC, &due);
    }
    for (size_t i = 0; i < survey->count; i++)
        if (survey->probes[i]->is_asking)
            give_up_on(survey->probes[i]);
}

bool survey_close(struct survey *survey) {
    bool is_idle = true;
    for (size_t i = 0; i < survey->count; i++) {
        struct probe *probe = survey->probes[i];
        if (probe->is_asking && !collect(probe)) {
            pthread_detach(probe->thread);
            is_idle = false;
        } else {
            destroy(probe);
        }
    }
    return is_idle;
}
