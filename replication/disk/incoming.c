#include "replication/disk/incoming.h"

#include "replication/disk/shared.h"

void incoming_drop(struct incoming *incoming) {
    incoming->stage = INCOMING_NONE;
    spool_release(&incoming->records);
}

static bool must_give_way(const struct disk *disk) {
    const struct incoming *incoming = &disk->incoming;
    return incoming->stage == INCOMING_NONE || incoming->term != disk->term ||
           (incoming->stage == INCOMING_ARRIVING && (disk->wants_snapshot || disk->is_stopping));
}

bool incoming_write(struct disk *disk, struct draft *draft) {
    struct incoming *incoming = &disk->incoming;
    struct spool taken = {0};
    bool is_written = true;
    while (is_written && !must_give_way(disk)) {
        if (incoming->records.size == 0) {
            if (incoming->stage == INCOMING_ADOPTED)
                break;
            pthread_cond_wait(&disk->compactor.work, &disk->mutex);
            continue;
        }
        struct spool spare = taken;
        taken = incoming->records;
        incoming->records = spare;
        disk_announce_progress(disk);
        unlock_disk(disk);
        is_written = draft_write(draft, taken.data, taken.size);
        taken.size = 0;
        lock_disk(disk);
    }
    spool_release(&taken);
    return is_written && !must_give_way(disk);
}
