/* Keeps asking one Sentinel who the primary is. */
#include "deploy/tool/check/run.h"
#include "deploy/tool/clock.h"
#include "node/base/integer.h"

enum { ASK_PERIOD_MS = 50 };

static bool ask_epoch(struct connection *connection, const char *group, int64_t *epoch) {
    connection_queue(connection, "SENTINEL MASTER %s", group);
    const redisReply *fields = connection_expect(connection, REDIS_REPLY_ARRAY);
    return fields != NULL && (integer_parse(reply_bytes(reply_value(fields, "config-epoch")), epoch) ||
                              connection_fail(connection, "SENTINEL MASTER gave no config-epoch"));
}

/* During a failover this names the promoted node sooner than SENTINEL MASTER does. */
static bool ask_address(struct connection *connection, const char *group, struct address *address) {
    connection_queue(connection, "SENTINEL GET-MASTER-ADDR-BY-NAME %s", group);
    const redisReply *reply = connection_expect(connection, REDIS_REPLY_ARRAY);
    return reply != NULL && (address_make(address, reply_bytes(reply_element(reply, 0)),
                                          reply_bytes(reply_element(reply, 1))) ||
                             connection_fail(connection, "it gave no address for the primary"));
}

void *sentinel_run(void *argument) {
    struct contact *contact = argument;
    struct run *run = contact->run;
    const struct check_options *options = run->options;
    struct connection connection = {0};
    for (; run->phase < PHASE_AUDITED; sleep_ms(ASK_PERIOD_MS)) {
        if (!connection.is_open)
            connection_open(&connection, &options->addresses[contact->index], &options->sentinel_access,
                            TIMEOUT_MS);
        int64_t epoch = 0;
        struct address primary;
        bool has_answered = ask_epoch(&connection, options->sentinel_name, &epoch) &&
                            ask_address(&connection, options->sentinel_name, &primary);
        run_lock(run);
        contact_note(contact, &connection);
        /* A Sentinel that is cut off from the others goes on naming the old primary. */
        if (has_answered && epoch > run->named_epoch) {
            run->named_epoch = epoch;
            run->named_primary = run_meet(run, &primary);
        }
        run_unlock(run);
    }
    connection_close(&connection);
    return NULL;
}
