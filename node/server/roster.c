#include "node/server/roster.h"

#include <assert.h>

#include "node/base/memory.h"
#include "node/store/table.h"

struct roster {
    struct table *topics;     /* By name. */
    struct table *enrolments; /* By the addresses of their topic and client. */
    TAILQ_HEAD(, topic) topics_by_age;
};

static struct bytes topic_key(const void *topic) {
    return ((const struct topic *)topic)->name;
}

static struct bytes enrolment_key(const void *enrolment) {
    return (struct bytes){enrolment, offsetof(struct enrolment, in_topic)};
}

static const struct table_kind topic_kind = {.key = topic_key};
static const struct table_kind enrolment_kind = {.key = enrolment_key};

struct roster *roster_create(const struct hasher *hasher) {
    struct roster *roster = memory_allocate(sizeof *roster);
    roster->topics = table_create(&topic_kind, hasher, (uintptr_t)roster);
    roster->enrolments = table_create(&enrolment_kind, hasher, (uintptr_t)roster);
    TAILQ_INIT(&roster->topics_by_age);
    return roster;
}

void roster_destroy(struct roster *roster) {
    assert(roster_count(roster) == 0);
    table_destroy(roster->topics, NULL);
    table_destroy(roster->enrolments, NULL);
    free(roster);
}

struct topic *roster_find(const struct roster *roster, struct bytes name) {
    if (TAILQ_EMPTY(&roster->topics_by_age))
        return NULL;
    return table_find(roster->topics, name, table_hash(roster->topics, name));
}

static struct enrolment *find_in_topic(struct topic *topic, struct client *client) {
    const struct table *table = topic->roster->enrolments;
    struct enrolment wanted = {.topic = topic, .client = client};
    struct bytes key = enrolment_key(&wanted);
    return table_find(table, key, table_hash(table, key));
}

struct enrolment *roster_find_enrolment(const struct roster *roster, struct bytes name,
                                        struct client *client) {
    struct topic *topic = roster_find(roster, name);
    return topic != NULL ? find_in_topic(topic, client) : NULL;
}

static struct topic *add_topic(struct roster *roster, struct bytes name) {
    struct topic *topic = memory_allocate(sizeof *topic + name.size);
    *topic = (struct topic){.name = {memcpy(topic + 1, name.data, name.size), name.size}, .roster = roster};
    TAILQ_INIT(&topic->enrolments);
    TAILQ_INSERT_TAIL(&roster->topics_by_age, topic, in_roster);
    table_insert(roster->topics, topic, table_hash(roster->topics, name));
    return topic;
}

static void remove_topic(struct topic *topic) {
    struct roster *roster = topic->roster;
    table_remove(roster->topics, topic, table_hash(roster->topics, topic->name));
    TAILQ_REMOVE(&roster->topics_by_age, topic, in_roster);
    free(topic);
}

struct enrolment *roster_enrol(struct roster *roster, struct bytes name, struct client *client, size_t size) {
    assert(size >= sizeof(struct enrolment));
    struct topic *topic = roster_find(roster, name);
    if (topic == NULL)
        topic = add_topic(roster, name);
    else if (find_in_topic(topic, client) != NULL)
        return NULL;

    struct enrolment *enrolment = memory_allocate_zeroed(size);
    enrolment->topic = topic;
    enrolment->client = client;
    TAILQ_INSERT_TAIL(&topic->enrolments, enrolment, in_topic);
    topic->client_count++;
    table_insert(roster->enrolments, enrolment, table_hash(roster->enrolments, enrolment_key(enrolment)));
    return enrolment;
}

void roster_withdraw(struct enrolment *enrolment) {
    struct topic *topic = enrolment->topic;
    struct table *table = topic->roster->enrolments;
    table_remove(table, enrolment, table_hash(table, enrolment_key(enrolment)));
    TAILQ_REMOVE(&topic->enrolments, enrolment, in_topic);
    free(enrolment);
    if (--topic->client_count == 0)
        remove_topic(topic);
}

size_t roster_count(const struct roster *roster) {
    return table_count(roster->topics);
}

struct topic *roster_first(const struct roster *roster) {
    return TAILQ_FIRST(&roster->topics_by_age);
}
