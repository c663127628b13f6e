/* Remote memory. Put and get need no call at the target on a node, nor across a network that has
 * RDMA. The local buffer may be on a GPU; exposed memory that is, only its owner can open. */
#ifndef SLUICE_MPID_REMOTE_H
#define SLUICE_MPID_REMOTE_H

#include "mpid_core.h"

typedef struct MPID_Exposure MPID_Exposure;
typedef struct MPID_Remote MPID_Remote;

/* Registers memory for access by the communicator's ranks, and gives the bytes that they need for
 * it, which live as long as the exposure. End it before the memory or the communicator goes.
 * No bytes at NULL stand for the whole address space, which only ranks on this node can open. */
int MPID_Expose(void *base, size_t bytes, MPID_Comm *comm, MPID_Exposure **exposure,
                const void **key, size_t *key_length);
void MPID_Exposure_end(MPID_Exposure *exposure);
/* Makes `rank`'s exposed memory reachable. MPID_ERR_UNSUPPORTED_OPERATION means that neither the
 * kernel nor the channel can do it, and that messages must serve. A key that is damaged, or is not
 * that rank's, gives MPID_ERR_ARG. Flush before closing. */
int MPID_Remote_open(const void *key, MPID_Comm *comm, int rank, MPID_Remote **remote);
void MPID_Remote_close(MPID_Remote *remote);
/* Start a transfer, `offset` bytes into the exposed memory. Transfers are in no order, and the
 * local buffer is the device's, until MPID_Flush has waited for them to end at both sides. */
int MPID_Put(MPID_Remote *to, size_t offset, const void *from, size_t length);
int MPID_Get(MPID_Remote *from, size_t offset, void *to, size_t length);
int MPID_Flush(MPID_Remote *remote);
/* Starts what MPID_Flush will wait for, so that the round trips to several peers overlap. */
void MPID_Flush_begin(MPID_Remote *remote);

#endif
