#include "replication/group/envoy.h"

#include <stdlib.h>

#include "replication/allocate.h"
#include "replication/dialer.h"
#include "replication/introduction.h"

enum { TIMEOUT_S = 2 };

struct envoy {
    struct replication *replication;
    struct member member;
    struct hello hello;
    envoy_returned_fn *on_returned;
    void *owner;
    /* One of these. */
    struct dialer *dialer;
    struct link *link;
};

static void on_ready(void *owner, bool is_tick) {
    struct envoy *envoy = owner;
    struct frame frame;
    link_flush(envoy->link);
    if (link_receive(envoy->link, &frame)) {
        if (frame.kind == FRAME_FENCE_ANSWER) {
            envoy->on_returned(envoy->owner, envoy, &frame.fence_answer, NULL);
            return;
        }
        link_reject(envoy->link, &frame);
    }
    if (is_tick)
        link_check_silence(envoy->link, TIMEOUT_S);
    if (link_problem(envoy->link) != NULL)
        envoy->on_returned(envoy->owner, envoy, NULL, link_problem(envoy->link));
}

static void on_dialled(void *owner, struct dial_result result) {
    struct envoy *envoy = owner;
    struct replication *replication = envoy->replication;
    if (result.problem != NULL) {
        envoy->on_returned(envoy->owner, envoy, NULL, result.problem);
        return;
    }
    dialer_destroy(envoy->dialer);
    envoy->dialer = NULL;
    envoy->link =
        link_create(replication->home, result.socket, result.stream, &replication->traffic, on_ready, envoy);
    link_set_limits(envoy->link, (struct frame_sizes){.message = FRAME_MAX_MESSAGE_BYTES});
    link_queue(envoy->link, &(struct frame){.kind = FRAME_HELLO, .hello = envoy->hello});
    link_flush(envoy->link);
}

struct envoy *envoy_send(struct replication *replication, const struct member *member,
                         envoy_returned_fn *on_returned, void *owner) {
    struct envoy *envoy = allocated(malloc(sizeof *envoy));
    *envoy = (struct envoy){.replication = replication,
                            .member = *member,
                            .hello = introduction_hello(replication, PURPOSE_FENCE),
                            .on_returned = on_returned,
                            .owner = owner};
    struct dial_target target = introduction_target(replication, &member->address, TIMEOUT_S);
    envoy->dialer = dialer_start(replication->home, &target, on_dialled, envoy);
    return envoy;
}

void envoy_destroy(struct envoy *envoy) {
    if (envoy->dialer != NULL)
        dialer_destroy(envoy->dialer);
    if (envoy->link != NULL)
        link_destroy(envoy->link);
    free(envoy);
}

const struct member *envoy_member(const struct envoy *envoy) {
    return &envoy->member;
}
