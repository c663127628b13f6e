/* UCX is told the job's shape. On a transport like EFA's, the job's ranks do without reports of
 * each other's faults, and none relies on the worker's descriptor. */
#include <ucp/api/ucp.h>
#include <unistd.h>

#include "support/counter.h"
#include "ucx/card.h"

static size_t told_size, told_node_size;
static int watched_links, unwatched_links;

ucs_status_t ucp_init_version(unsigned api_major_version, unsigned api_minor_version,
                              const ucp_params_t *params, const ucp_config_t *config,
                              ucp_context_h *context_p)
{
    CHECK(params->field_mask & UCP_PARAM_FIELD_ESTIMATED_NUM_EPS);
    CHECK(params->field_mask & UCP_PARAM_FIELD_ESTIMATED_NUM_PPN);
    told_size = params->estimated_num_eps;
    told_node_size = params->estimated_num_ppn;
    return REAL(ucp_init_version)(api_major_version, api_minor_version, params, config, context_p);
}

ucs_status_t ucp_ep_create(ucp_worker_h worker, const ucp_ep_params_t *params, ucp_ep_h *ep_p)
{
    ++*(params->err_mode == UCP_ERR_HANDLING_MODE_PEER ? &watched_links : &unwatched_links);
    return REAL(ucp_ep_create)(worker, params, ep_p);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const bool is_like_efa = strcmp(argv[1], "srd") == 0;
    CHECK_EQ(told_size, world_size());
    CHECK_EQ(told_node_size, world_size());
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(watched_links + unwatched_links > 0);
    CHECK_EQ(is_like_efa ? watched_links : unwatched_links, 0);

    /* Sleeps that only a timeout ends would number about eight. */
    const meter sleeps = meter_start("sleeps");
    if (world_rank() == 0)
        usleep(is_like_efa ? 1000000 : 0);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(meter_end(sleeps) > 20 || world_rank() == 0 || !is_like_efa);
    return MPI_Finalize();
}
