/* Which way a message to another process takes. The sender decides, and says so in its first
 * packet.
 *
 *   WAY_EAGER      through the channel, at once
 *   WAY_PIPELINED  the same for the prefix; the rest follows in pieces once the receive is matched.
 *                  On a node the receiver takes over, through the kernel, if the sender goes away
 *   WAY_KERNEL     on a node: each side copies half, from buffer to buffer, through the kernel
 *   WAY_MAPPED     on a node, from MPID_Alloc_mem's memory: the receiver copies it out. If its own
 *                  buffer is such memory too, each side copies half
 *   WAY_RDMA       the receiver's channel reads it
 *   WAY_GPU        on a node, from a GPU: the receiver's GPU copies it out
 *
 * A receiver that cannot do its part, as when its buffer is scattered, asks for the rest in pieces.
 */
#ifndef SLUICE_WAY_H
#define SLUICE_WAY_H

#include "mpid/core/peer.h"

/* With RDMA this much is copied all the same: see rdma.c. */
enum { RDMA_PREFIX = 4 * KIB };

/* All that the choice depends on, besides the settings and the processor's profile. */
typedef struct way_facts {
    size_t bytes;
    size_t eager_limit; /* of the link */
    bool is_synchronous;
    bool has_credit;      /* for all of it, or for as much as the eager limit */
    bool is_in_heap;      /* the receiver can map the buffer */
    bool has_gpu_ipc;     /* it is on a GPU, from which the receiver may be able to read */
    bool has_kernel_copy; /* the kernel can copy the buffer to the receiver */
    bool has_rdma;        /* the channel can offer the buffer for reading */
} way_facts;

way way_choose(const way_facts *facts);

#endif
