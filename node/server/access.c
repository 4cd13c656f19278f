#include "node/server/access.h"

#include "node/server/blocking.h"
#include "node/server/evictor.h"
#include "node/server/expirer.h"
#include "node/server/loops/loop.h"
#include "node/server/server.h"
#include "node/server/tracking/tracking.h"
#include "node/store/store.h"
#include "replication/group.h"
#include "replication/replication.h"

/* A change's mark is an offset inside the record that will hold it, and replicas confirm whole records. */
static void mark_next_record(struct server *server) {
    bool is_needed = group_confirmed_offset(server->replication) != UINT64_MAX;
    store_recency(server->store)->next_mark = is_needed ? replication_offset(server->replication) + 1 : 0;
}

void server_follow_role(struct server *server) {
    mark_next_record(server);
    store_set_recording(server->store, !server->persistence.is_loading &&
                                           replication_is_primary(server->replication) &&
                                           replication_is_logging(server->replication));
}

void server_commit(struct server *server) {
    struct bytes changes = store_take_recorded(server->store);
    if (changes.size == 0)
        return;
    replication_append(server->replication, (struct payload){changes.data, changes.size});
    mark_next_record(server);
}

/* A loop lets go of its baton meanwhile, in case the wait is for a script that does not end. */
static void wait_for_lock(struct server *server, enum lock_mode mode, uint64_t ticket) {
    struct loop *own = NULL;
    for (size_t i = 0; i < server->loop_count && own == NULL; i++)
        if (pthread_equal(pthread_self(), server->loops[i]->thread))
            own = server->loops[i];
    if (own != NULL)
        pthread_mutex_unlock(&own->baton);
    fair_lock_wait(server->lock, mode, ticket);
    if (own != NULL)
        pthread_mutex_lock(&own->baton);
}

void server_lock(struct server *server, enum lock_mode mode) {
    uint64_t ticket = fair_lock_take_ticket(server->lock, mode);
    if (!fair_lock_is_called(server->lock, mode, ticket))
        wait_for_lock(server, mode, ticket);
    if (mode == LOCK_EXCLUSIVE) {
        server_follow_role(server);
        persistence_update_ban(server);
        tracking_on_lock(server->tracking);
    }
}

void server_unlock(struct server *server, enum lock_mode mode) {
    if (mode == LOCK_EXCLUSIVE) {
        uint64_t now_ms = server_now_ms(server);
        blocking_serve(server->blocking, now_ms);
        evictor_make_room(server->evictor);
        blocking_serve(server->blocking, now_ms); /* Making room can evict a stream, or add to a feed. */
        server_commit(server);
        tracking_publish(server->tracking);
        expirer_schedule(server->expirer);
    }
    fair_lock_release(server->lock, mode);
}

uint64_t server_now_ms(const struct server *server) {
    return replication_now_us(server->replication) / 1000;
}

bool server_may_expire(const struct server *server) {
    enum service service = group_service(server->replication);
    return (service == SERVICE_FULL || service == SERVICE_SHORT_OF_REPLICAS) &&
           server->pause == PAUSE_NOTHING && !server->is_draining && !server->persistence.is_loading &&
           server->persistence.ban == BAN_NONE && !server->is_standing_in;
}
