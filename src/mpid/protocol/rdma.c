/* The prefix is copied, even here. A static array often starts in a page of the program's file,
 * which the kernel cannot watch for unmapping. Without that page, the rest of the array can stay
 * registered, on both sides. */
#include "mpid/protocol/rdma.h"

#include "mpid/buffer/gpu/gpu.h"
#include "mpid/buffer/registry.h"
#include "mpid/channels/network.h"
#include "mpid/protocol/outbox.h"

/* GPU memory that the program has not registered is registered for each message. That is thought to
 * pay from this size on; it has not been timed. */
enum { LEAST_UNREGISTERED_ON_GPU = 4 * MIB };

/* Where the channel can read or write all of the data, or NULL. */
static char *buffer_of(const transfer *part)
{
    const MPID_Data *buffer = &part->data;
    gpu_allocation allocation;
    if (!MPID_Data_is_on_gpu(buffer))
        return MPID_Data_address(buffer);
    const uintptr_t address = gpu_first_byte(buffer);
    const bool is_usable =
        !MPID_Data_layout(buffer) &&
        (buffer->bytes >= LEAST_UNREGISTERED_ON_GPU || registry_handle_of(part)) &&
        gpu->find(address, &allocation) == MPID_SUCCESS && gpu_suits_network(&allocation) &&
        gpu_await_default_stream(buffer, allocation.context) == MPID_SUCCESS;
    return is_usable ? (char *)address : NULL;
}

bool rdma_offer(transfer *send, const message_head *head)
{
    peer *to = send->peer;
    const char *buffer = buffer_of(send);
    if (!buffer)
        return false;
    const channel_packet packet = {.kind = PACKET_RTS,
                                   .head_size = sizeof *head,
                                   .head = head,
                                   .data = buffer + head->prefix,
                                   .data_stays = true,
                                   .length = head->length - head->prefix,
                                   .lender = send,
                                   .memory_handle = registry_handle_of(send)};
    const bool went = to->traits->offer(to->link, &packet);
    if (went)
        outbox_count(to, packet.kind);
    return went;
}

/* Using an offer takes a link of our own. */
static bool is_usable(peer *from)
{
    return link_ensure(from) && from->traits->take;
}

void rdma_decline(peer *from, const message_head *head)
{
    if (is_usable(from))
        from->traits->decline((void *)(uintptr_t)head->address);
}

bool rdma_read_rest(transfer *receive, const message_head *head)
{
    peer *from = receive->peer;
    char *buffer = buffer_of(receive);
    if (!buffer || status_of(receive)->bytes < head->length || !is_usable(from) ||
        !from->traits->take((void *)(uintptr_t)head->address, buffer + head->prefix,
                            registry_handle_of(receive), receive)) {
        rdma_decline(from, head);
        return false;
    }
    receive->flags |= FLAG_READ_WHOLE;
    from->endpoint->stats.bytes_read_by_rdma += head->length - head->prefix;
    return true;
}
