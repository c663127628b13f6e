/* What a transfer holds of a GPU's, while it is under way. */
#ifndef SLUICE_GPU_PART_H
#define SLUICE_GPU_PART_H

#include "mpid/core/transfer.h"
#include "mpid/node/gpu_share.h"

typedef struct gpu_part {
    transfer_holding holding;
    gpu_queue *queue;
    bool keeps_queue; /* for staging, from one packet to the next */

    /* The piece that is on offer, in WAY_GPU. */
    size_t length;
    uint64_t ticket;      /* the sender's, or 0 */
    void *scratch;        /* what the sender has packed it into, or NULL */
    gpu_mapping *mapping; /* the receiver's, or NULL */
} gpu_part;

static inline gpu_part *gpu_part_of(const transfer *part)
{
    return (gpu_part *)part->holding;
}

/* These give the transfer a gpu_part, and that a queue, unless it has one. */
int gpu_part_make(transfer *part);
int gpu_part_take_queue(transfer *part);
/* Finishes its copies, and gives back all that it holds. A failure goes to the status. */
void gpu_part_end(transfer *part);

static inline void gpu_part_note(transfer *part, int error)
{
    if (error)
        status_of(part)->error = error;
}

#endif
