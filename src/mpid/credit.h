/* Credit: how much memory one sender's unmatched messages may take up at this rank.
 *
 * A sender that has none left only offers its small messages, and those sends wait for their
 * receives. A program that relies on their being buffered would then hang. So while such messages
 * are here and this rank has nothing to do, it grants more: it buffers them, and raises their
 * sender's credit. What it has granted it takes back as the program receives the messages. */
#ifndef SLUICE_CREDIT_H
#define SLUICE_CREDIT_H

#include "mpid/match.h"
#include "mpid/peer.h"
#include "mpid/settings.h"
#include "util/list.h"

void credit_give_back(peer *from);
/* Takes back what a peer that has failed was granted, which would delay all later grants. */
void credit_revoke(peer *from);

/* A message that cost its sender that much takes up no memory any more. */
static inline void credit_owe(peer *from, size_t charge)
{
    from->owed += charge;
    if (UNLIKELY(from->owed > settings.eager_credit / 4))
        credit_give_back(from);
}

/* The unmatched offers that would have been eager messages, oldest first. */
extern MPID_Link starved_messages;

static inline bool credit_is_wanted(void)
{
    return UNLIKELY(!list_is_empty(&starved_messages));
}

void credit_note_starved(MPID_Message *message);
/* Gives a message that has been buffered to its receive. */
void credit_receive_buffered(MPID_Request *request, MPID_Message *message);

/* While credit is wanted: a wait has been idle for that much longer, or a test has found nothing to
 * do. They return whether they have granted any. */
bool credit_note_waiting(uint64_t idle_ns);
bool credit_note_polling(void);

#endif
