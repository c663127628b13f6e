/* Credit: how much memory one sender's unexpected messages may take up at an endpoint.
 *
 * A sender that has none left sends only an RTS for its small messages, and those sends wait for
 * their receives. Such a message is starved. A program that relies on its being buffered would
 * hang. So while starved messages are here and this rank has nothing to do, it grants more: it
 * buffers them, and raises their sender's credit. It takes the grant back as they are received. */
#ifndef SLUICE_CREDIT_H
#define SLUICE_CREDIT_H

#include "mpid/core/settings.h"
#include "mpid/protocol/packet.h"

/* What an unexpected message costs its receiver besides its bytes. */
enum { MESSAGE_CHARGE = 192 };

/* A bare RTS is free, or a sender without credit could send nothing at all. */
static inline size_t credit_charge(const message_head *head)
{
    return head->way != WAY_EAGER && head->prefix == 0 ? 0 : (size_t)head->prefix + MESSAGE_CHARGE;
}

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

static inline bool credit_is_wanted(const endpoint *home)
{
    return UNLIKELY(!list_is_empty(&home->credit.starved));
}

void credit_note_starved(MPID_Message *message);
/* Gives a message that has been buffered to its receive. */
void credit_receive_buffered(transfer *receive, MPID_Message *message);

/* While credit is wanted: a wait has been idle for that much longer, or a test has found nothing to
 * do. They return whether they have granted any. */
bool credit_note_waiting(endpoint *home, uint64_t idle_ns);
bool credit_note_polling(endpoint *home);

#endif
