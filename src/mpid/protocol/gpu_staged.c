/* A transfer keeps a queue from packet to packet, so that the GPU copies large pieces while the
 * channel moves small ones. When queues are scarce, each packet is copied by itself. */
#include "mpid/protocol/gpu_staged.h"

#include "mpid/protocol/gpu_part.h"

/* A send with an error goes on without its bytes, until it can tell its receive. In the middle of a
 * prefix that cannot be done, and the link fails. */
static void fail(transfer *send, int error)
{
    gpu_part_end(send);
    status_of(send)->error = error;
    if (send->stage == STAGE_PREFIX)
        peer_fail(send->peer, error);
}

static bool may_keep_queue(const transfer *part)
{
    return part->holding ? gpu_part_of(part)->keeps_queue : !gpu_queues_are_scarce();
}

bool gpu_staged_fetch(transfer *send, channel_packet *packet)
{
    const bool keeps_queue = may_keep_queue(send);
    const size_t end = keeps_queue ? send->end : send->begin + size_min(packet->length, GPU_HALF);
    size_t length = 0;
    int error = gpu_part_take_queue(send);
    if (!error) {
        gpu_part_of(send)->keeps_queue = keeps_queue;
        error = gpu_fetch(gpu_part_of(send)->queue, &send->data, send->begin, end, &packet->data,
                          &length);
    }
    if (error)
        fail(send, error);
    packet->length = size_min(packet->length, length);
    return !error;
}

void gpu_staged_sent(transfer *send)
{
    if (send->begin == send->end || !gpu_part_of(send)->keeps_queue)
        gpu_part_end(send);
}

void gpu_staged_store(transfer *receive, size_t offset, const void *piece, size_t length)
{
    if (length == 0)
        return;
    const bool keeps_queue = may_keep_queue(receive);
    int error = keeps_queue ? gpu_part_take_queue(receive)
                            : MPID_Unpack(&receive->data, offset, piece, length);
    if (keeps_queue && !error) {
        gpu_part_of(receive)->keeps_queue = true;
        error = gpu_store(gpu_part_of(receive)->queue, &receive->data, offset, piece, length);
    }
    gpu_part_note(receive, error);
}
