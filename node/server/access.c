#include "node/server/access.h"

#include "node/server/evictor.h"
#include "node/server/expirer.h"
#include "node/server/server.h"
#include "node/store/store.h"
#include "replication/replication.h"

void server_follow_role(struct server *server) {
    store_set_recording(server->store, !server->persistence.is_loading &&
                                           replication_is_primary(server->replication) &&
                                           replication_is_logging(server->replication));
}

void server_commit(struct server *server) {
    struct bytes changes = store_take_recorded(server->store);
    if (changes.size > 0)
        replication_append(server->replication, (struct payload){changes.data, changes.size});
}

void server_lock(struct server *server, enum lock_mode mode) {
    fair_lock_acquire(server->lock, mode);
    if (mode == LOCK_EXCLUSIVE) {
        server_follow_role(server);
        persistence_update_ban(server);
    }
}

void server_unlock(struct server *server, enum lock_mode mode) {
    if (mode == LOCK_EXCLUSIVE) {
        evictor_make_room(server->evictor);
        server_commit(server);
        expirer_schedule(server->expirer);
    }
    fair_lock_release(server->lock, mode);
}

uint64_t server_now_ms(const struct server *server) {
    return replication_now_us(server->replication) / 1000;
}

bool server_may_expire(const struct server *server) {
    return replication_is_primary(server->replication) && server->pause == PAUSE_NOTHING &&
           !server->persistence.is_loading && server->persistence.ban == BAN_NONE;
}
