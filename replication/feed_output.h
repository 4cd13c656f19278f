/* What a feed sends: the snapshot if there is one, and then the log, only as fast as the socket drains. */
#pragma once

struct feed;

/* Works for about one turn, and has the link call the feed again if there is more. */
void feed_send(struct feed *feed);
