#include "node/server/loops/mailbox.h"

bool mailbox_post(struct mailbox *mailbox, const void *letter, size_t size) {
    pthread_mutex_lock(&mailbox->mutex);
    bool was_empty = mailbox->letters.size == 0;
    buffer_append(&mailbox->letters, (struct bytes){letter, size});
    if (was_empty)
        mailbox->has_letters = true;
    pthread_mutex_unlock(&mailbox->mutex);
    return was_empty;
}

struct buffer mailbox_take(struct mailbox *mailbox) {
    if (!mailbox_has_letters(mailbox))
        return (struct buffer){0};
    pthread_mutex_lock(&mailbox->mutex);
    struct buffer letters = mailbox->letters;
    mailbox->letters = (struct buffer){0};
    mailbox->has_letters = false;
    pthread_mutex_unlock(&mailbox->mutex);
    return letters;
}
