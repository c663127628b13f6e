/* For promises.sh, on the stand-in and ucx/card.c's pretend card. Here UCX claims to support CUDA,
 * and reaches memory that it is told is a GPU's as a card would. Untold, it faults. */
#include <ucp/api/ucp.h>

#include "gpu/pattern.h"
#include "gpu/standin/standin.h"
#include "ucx/card.h"

#define WORLD MPI_COMM_WORLD
enum { SHORT = 100000, LONG = 5 << 20 };

static int transfers; /* in which UCX has had a GPU's pointer */

ucs_status_t ucp_context_query(ucp_context_h context, ucp_context_attr_t *attr)
{
    const ucs_status_t status = REAL(ucp_context_query)(context, attr);
    attr->memory_types |= UCS_BIT(UCS_MEMORY_TYPE_CUDA);
    return status;
}

/* card.c's, under another name. */
ucs_status_t card_mem_map(ucp_context_h, const ucp_mem_map_params_t *, ucp_mem_h *);

ucs_status_t ucp_mem_map(ucp_context_h context, const ucp_mem_map_params_t *params,
                         ucp_mem_h *memh_p)
{
    ucp_mem_map_params_t on_host = *params;
    if (params->memory_type == UCS_MEMORY_TYPE_CUDA) {
        on_host.address = standin_reach(params->address, params->length);
        on_host.memory_type = UCS_MEMORY_TYPE_HOST;
    }
    return card_mem_map(context, &on_host, memh_p);
}

static void *as_a_card(const void *buffer, size_t count, ucp_request_param_t *param)
{
    if (param->memory_type != UCS_MEMORY_TYPE_CUDA)
        return (void *)buffer;
    transfers++;
    param->memory_type = UCS_MEMORY_TYPE_HOST;
    return standin_reach(buffer, count);
}

ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                 const void *buffer, size_t count, const ucp_request_param_t *param)
{
    ucp_request_param_t copy = *param;
    buffer = as_a_card(buffer, count, &copy);
    return REAL(ucp_am_send_nbx)(ep, id, header, header_length, buffer, count, &copy);
}

ucs_status_ptr_t ucp_am_recv_data_nbx(ucp_worker_h worker, void *data_desc, void *buffer,
                                      size_t count, const ucp_request_param_t *param)
{
    ucp_request_param_t copy = *param;
    buffer = as_a_card(buffer, count, &copy);
    return REAL(ucp_am_recv_data_nbx)(worker, data_desc, buffer, count, &copy);
}

static void check_transfers(int wanted)
{
    CHECK_EQ(transfers, wanted);
    transfers = 0;
}

static void only_long_messages_of_device_memory(void)
{
    for (Kind from = 0; from < KINDS; from++)
        for (Kind to = 0; to < KINDS; to++) {
            const Block block = gpu_allocate(world_rank() == 0 ? from : to, LONG);
            const bool is_offered = from == DEVICE || from <= PINNED;
            pass(block.start, SHORT, from, WORLD);
            check_transfers(0);
            pass(block.start, LONG, 10 + to, WORLD);
            check_transfers(block.kind == DEVICE && is_offered);
            gpu_free(block);
        }
}

static void persistent_requests_register_once(void)
{
    const Block block = gpu_allocate(DEVICE, SHORT);
    MPI_Request request;
    card_forget();
    if (world_rank() == 0)
        MPI_Send_init(block.start, SHORT, MPI_BYTE, 1, 0, WORLD, &request);
    else
        MPI_Recv_init(block.start, SHORT, MPI_BYTE, 0, 0, WORLD, &request);
    for (unsigned id = 0; id < 5; id++) {
        gpu_fill(block.start, SHORT, id + 100 * world_rank());
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        gpu_check(block.start, SHORT, id);
    }
    check_transfers(5);
    CHECK_EQ(card_registrations(standin_reach(block.start + SHORT - 1, 1)), 1);
    MPI_Request_free(&request);
    gpu_free(block);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Barrier(WORLD);
    persistent_requests_register_once();
    CHECK_EQ(card_pinned(), 0);
    only_long_messages_of_device_memory();
    return MPI_Finalize();
}
