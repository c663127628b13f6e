/* The requests about resource blocks. */
#include <stdlib.h>

#include "mpiexec/server/request.h"

static const char *name_in(request *asked)
{
    const char *name = wire_unescape(wire_get(&asked->message, "name"));
    return name ? name : "";
}

int serve_resource_block(request *asked)
{
    pmi_unit units[PMI_MAX_UNITS];
    size_t count;
    if (!wire_get_units(&asked->message, units, &count))
        return refuse(PMI_ERR_BAD_PARAM, "a request has at most %d units", PMI_MAX_UNITS);
    return blocks_apply(wire_get_int(&asked->message, "directive", 0), name_in(asked), units,
                        count);
}

int serve_query_block(request *asked)
{
    const block *named = blocks_find(name_in(asked));
    if (!named)
        return PMI_ERR_NOT_FOUND;
    pmi_unit units[PMI_MAX_UNITS];
    wire_add_units(&asked->answer, units, block_units(named, units));
    return PMI_OK;
}

static int allocate_block(connection *link, block *named)
{
    link->leases = grow(link->leases, link->lease_count, sizeof(lease *));
    hwloc_cpuset_t busy = jobs_busy_cpus();
    int status = lease_acquire(named, busy, &link->leases[link->lease_count]);
    hwloc_bitmap_free(busy);
    link->lease_count += status == PMI_OK;
    return status;
}

static int release_block(connection *link, const block *named)
{
    for (size_t i = link->lease_count; i-- > 0;) {
        if (link->leases[i]->block == named) {
            lease_release(link->leases[i]);
            link->leases[i] = link->leases[--link->lease_count];
            return PMI_OK;
        }
    }
    return refuse(PMI_ERR_NOT_FOUND, "this rank has not allocated block '%s'", named->name);
}

int serve_allocation_request(request *asked)
{
    int directive = wire_get_int(&asked->message, "directive", 0);
    if (directive != PMI_ALLOC_NEW && directive != PMI_ALLOC_RELEASE)
        return refuse(PMI_ERR_NOT_SUPPORTED, "directive %d is not supported by mpiexec", directive);
    block *named = blocks_find(name_in(asked));
    if (!named)
        return PMI_ERR_NOT_FOUND;
    connection *link = asked->from->connection;
    return directive == PMI_ALLOC_NEW ? allocate_block(link, named) : release_block(link, named);
}

void release_allocations(connection *link)
{
    for (size_t i = 0; i < link->lease_count; i++)
        lease_release(link->leases[i]);
    free(link->leases);
}
