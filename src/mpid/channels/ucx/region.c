/* Registered memory.
 *
 * To an RDMA card a UCX handle means pages, not addresses: once the program has unmapped the memory
 * it would go on moving the old pages' data. So the latest unmappings are logged, and a region that
 * one of them may have touched is registered again before its next use. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <ucm/api/ucm.h>

#include "mpid/channels/ucx/ucx.h"

struct ucx_region {
    MPID_Link all;
    void *base;
    size_t length;
    bool writable;
    ucp_mem_h handle;    /* NULL while it is not registered */
    unsigned users;      /* the device, and operations under way */
    bool is_exposed;     /* peers hold a key to this very handle */
    uint64_t checked_to; /* how many unmappings are known not to have touched it */
};

static MPID_Link regions = LIST_EMPTY_AT(regions);

/* ---- The log of unmappings ---- */

enum { LOG_SIZE = 64 };

/* Any thread may write to it, from inside munmap or free, without the device's lock. */
static struct {
    pthread_mutex_t mutex;
    bool is_kept;
    uint64_t count;
    struct {
        uintptr_t start, end;
    } latest[LOG_SIZE];
} unmappings = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void on_unmapping(ucm_event_type_t type, ucm_event_t *event, void *unused)
{
    (void)type, (void)unused;
    const uintptr_t start = (uintptr_t)event->vm_unmapped.address;
    pthread_mutex_lock(&unmappings.mutex);
    const size_t slot = unmappings.count++ % LOG_SIZE;
    unmappings.latest[slot].start = start;
    unmappings.latest[slot].end = start + event->vm_unmapped.size;
    pthread_mutex_unlock(&unmappings.mutex);
}

/* The log cannot be kept under UCX_MEM_EVENTS=n. */
static void start_log(void)
{
    static bool has_tried;
    if (!has_tried)
        unmappings.is_kept =
            ucm_set_event_handler(UCM_EVENT_VM_UNMAPPED, 0, on_unmapping, NULL) == UCS_OK;
    has_tried = true;
}

static uint64_t count_unmappings(void)
{
    pthread_mutex_lock(&unmappings.mutex);
    const uint64_t count = unmappings.count;
    pthread_mutex_unlock(&unmappings.mutex);
    return count;
}

static bool is_surely_intact(ucx_region *region)
{
    const uintptr_t start = (uintptr_t)region->base, end = start + region->length;
    pthread_mutex_lock(&unmappings.mutex);
    bool is_intact = unmappings.is_kept && unmappings.count - region->checked_to <= LOG_SIZE;
    while (is_intact && region->checked_to < unmappings.count) {
        const size_t slot = region->checked_to % LOG_SIZE;
        is_intact = unmappings.latest[slot].end <= start || end <= unmappings.latest[slot].start;
        region->checked_to += is_intact;
    }
    pthread_mutex_unlock(&unmappings.mutex);
    return is_intact;
}

/* ---- Regions ---- */

static ucs_status_t map(ucx_region *region)
{
    const unsigned reading = UCP_MEM_MAP_PROT_LOCAL_READ | UCP_MEM_MAP_PROT_REMOTE_READ;
    const unsigned writing = UCP_MEM_MAP_PROT_LOCAL_WRITE | UCP_MEM_MAP_PROT_REMOTE_WRITE;
    const ucp_mem_map_params_t parameters = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_PROT | UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = region->base,
        .length = region->length,
        .prot = region->writable ? reading | writing : reading,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
    ucp_mem_h handle;
    region->checked_to = count_unmappings();
    const ucs_status_t status = ucp_mem_map(ucx.context, &parameters, &handle);
    region->handle = status == UCS_OK ? handle : NULL;
    return status;
}

static void unmap(ucx_region *region)
{
    if (region->handle)
        ucp_mem_unmap(ucx.context, region->handle);
    region->handle = NULL;
}

static int add_region(void *base, size_t length, bool writable, void **memory_handle)
{
    start_log();
    ucx_region *region = malloc(sizeof *region);
    if (!region)
        return UCX_ERROR(UCS_ERR_NO_MEMORY, "register the memory");
    *region = (ucx_region){.base = base, .length = length, .writable = writable, .users = 1};
    const ucs_status_t status = map(region);
    if (status != UCS_OK) {
        free(region);
        return UCX_ERROR(status, "register the memory");
    }
    list_append(&regions, &region->all);
    *memory_handle = region;
    return 0;
}

static void remove_region(void *region)
{
    ucx_region_release(region);
}

const channel_memory ucx_memory = {add_region, remove_region};

ucx_region *ucx_region_use(ucx_region *region, ucp_request_param_t *parameters)
{
    if (!region)
        return NULL;
    if (!region->handle || !is_surely_intact(region)) {
        if (region->users > 1 || region->is_exposed)
            return NULL; /* the handle cannot be replaced under its other users */
        unmap(region);
        if (map(region) != UCS_OK)
            return NULL;
    }
    parameters->op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
    parameters->memh = region->handle;
    region->users++;
    return region;
}

void ucx_region_release(ucx_region *region)
{
    if (!region || --region->users > 0)
        return;
    unmap(region);
    list_remove(&region->all);
    free(region);
}

int ucx_region_pack_key(void *memory_handle, void **key, size_t *length)
{
    ucx_region *region = memory_handle;
    void *packed;
    size_t size;
    const ucs_status_t status = ucp_rkey_pack(ucx.context, region->handle, &packed, &size);
    if (status != UCS_OK)
        return UCX_ERROR(status, "make a key to the memory");
    void *copy = malloc(size);
    if (copy) {
        *key = memcpy(copy, packed, size);
        *length = size;
        region->is_exposed = true;
    }
    ucp_rkey_buffer_release(packed);
    return copy ? 0 : UCX_ERROR(UCS_ERR_NO_MEMORY, "make a key to the memory");
}

void ucx_regions_unmap(void)
{
    LIST_FOR_EACH (link, &regions)
        unmap(CONTAINER_OF(link, ucx_region, all));
}
