#include "memory/spy.h"

#include <ucp/api/ucp.h>

#include "ucx/card.h"

spy_counts spy;
bool spy_refuses;

static struct mapping {
    ucp_mem_h handle; /* NULL once unmapped */
    const char *start, *end;
} mappings[4096];

/* UCX may give one handle for several calls; the latest that covers the bytes stands for them. */
static size_t bytes_with_handle(const ucp_request_param_t *param, const char *buffer, size_t count)
{
    if (!(param->op_attr_mask & UCP_OP_ATTR_FIELD_MEMH))
        return 0;
    for (int i = spy.maps - 1; i >= 0; i--) {
        if (mappings[i].handle == param->memh && mappings[i].start <= buffer &&
            buffer + count <= mappings[i].end)
            return count;
    }
    FAIL("a transfer has a handle that does not cover it");
}

bool spy_is_mapped(const void *address)
{
    for (int i = 0; i < spy.maps; i++)
        if (mappings[i].handle && mappings[i].start <= (const char *)address &&
            (const char *)address < mappings[i].end)
            return true;
    return false;
}

ucs_status_t ucp_mem_map(ucp_context_h context, const ucp_mem_map_params_t *params,
                         ucp_mem_h *memh_p)
{
    if (spy_refuses)
        return UCS_ERR_IO_ERROR;
    CHECK(spy.maps < COUNT_OF(mappings));
    CHECK_EQ(REAL(ucp_mem_map)(context, params, memh_p), UCS_OK);
    const char *start = params->address;
    mappings[spy.maps++] = (struct mapping){*memh_p, start, start + params->length};
    spy.mapped_bytes += params->length;
    return UCS_OK;
}

ucs_status_t ucp_mem_unmap(ucp_context_h context, ucp_mem_h memh)
{
    for (int i = 0; i < spy.maps; i++) {
        if (mappings[i].handle == memh) {
            mappings[i].handle = NULL;
            spy.mapped_bytes -= (size_t)(mappings[i].end - mappings[i].start);
            spy.unmaps++;
            return REAL(ucp_mem_unmap)(context, memh);
        }
    }
    FAIL("a handle is unmapped twice");
}

ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                 const void *buffer, size_t count, const ucp_request_param_t *param)
{
    spy.bytes_sent += bytes_with_handle(param, buffer, count);
    return REAL(ucp_am_send_nbx)(ep, id, header, header_length, buffer, count, param);
}

ucs_status_ptr_t ucp_am_recv_data_nbx(ucp_worker_h worker, void *data_desc, void *buffer,
                                      size_t count, const ucp_request_param_t *param)
{
    spy.bytes_received += bytes_with_handle(param, buffer, count);
    return REAL(ucp_am_recv_data_nbx)(worker, data_desc, buffer, count, param);
}
