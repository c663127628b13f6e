#include "mpid/protocol/gpu_part.h"

#include <stdlib.h>

int gpu_part_make(transfer *part)
{
    if (part->holding)
        return MPID_SUCCESS;
    gpu_part *made = malloc(sizeof *made);
    if (!made)
        return MPID_Error(MPID_ERR_NO_MEM, "out of memory for a message on a GPU");
    *made = (gpu_part){.holding.end = gpu_part_end};
    part->holding = &made->holding;
    return MPID_SUCCESS;
}

int gpu_part_take_queue(transfer *part)
{
    TRY(gpu_part_make(part));
    gpu_part *held = gpu_part_of(part);
    return held->queue ? MPID_SUCCESS : gpu_queue_take(&part->data, &held->queue);
}

void gpu_part_end(transfer *part)
{
    gpu_part *held = gpu_part_of(part);
    if (!held)
        return;
    if (held->queue) {
        const int error = part->kind == KIND_RECEIVE ? gpu_flush(held->queue, &part->data) : 0;
        gpu_part_note(part, gpu_queue_give_back(held->queue, error));
    }
    if (held->mapping)
        gpu_share_let_go(held->mapping);
    if (held->ticket)
        gpu_share_take_back(held->ticket);
    if (held->scratch) {
        MPID_Gpu_free(held->scratch);
        part->peer->gpu_scratch -= gpu_scratch_size(held->length);
    }
    free(held);
    part->holding = NULL;
}
