/* The two queues of matching: posted receives and unexpected messages. */
#ifndef SLUICE_MATCH_H
#define SLUICE_MATCH_H

#include "mpid/core/transfer.h"
#include "mpid/match/message.h"

static inline bool match_has_receives(const endpoint *home)
{
    return !list_is_empty(&home->transfers[STAGE_POSTED]);
}

static inline void match_post(endpoint *home, transfer *receive)
{
    transfer_enter(receive, STAGE_POSTED, &home->transfers[STAGE_POSTED]);
}

/* Removes and returns the oldest receive that takes this envelope, or NULL. */
transfer *match_take_receive(endpoint *home, const MPID_Envelope *envelope);
void match_remove_receive(endpoint *home, transfer *receive);
/* The size of the newest receive's buffer, or 0. */
size_t match_newest_capacity(endpoint *home);
/* The sizes of the oldest `count` receives' buffers, added until they come to `enough`. */
size_t match_posted_capacity(endpoint *home, size_t count, size_t enough);

void match_keep(MPID_Message *message);
/* The oldest message that this pattern takes, or NULL. It stays in the queue. */
MPID_Message *match_find_message(endpoint *home, const MPID_Envelope *pattern);
/* The message of the peer's send with that id, unless it has been matched or buffered; or NULL. */
MPID_Message *match_find_send(const peer *from, uint64_t sender);
void match_remove_message(MPID_Message *message);

/* Gives back memory that is not in use. */
void match_trim(endpoint *home);

#endif
