/* Registered memory: the regions that the device has asked for, which stay pinned until it removes
 * them, and a cache of the buffers that long transfers have used. When a limit is reached, the
 * cached region that was used least recently goes first.
 *
 * All workers share them under one mutex, so that a buffer is registered once and an idle worker
 * keeps no room from a busy one. Of all messages, only those that use RDMA take the mutex. */
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"
#include "mpid/channels/ucx/unmapping.h"

/* The search is linear, but takes far less time than the transfer that needs it. */
enum { MOST_CACHED = 1024 };

struct ucx_region {
    MPID_Link link; /* in `cache` or in `others` */
    ucx_pin pin;
    bool writable;
    bool is_cached;
    bool is_exposed; /* peers hold a key to this very handle */
    /* The device, and operations in flight. Without a card it changes outside the mutex, and then
     * orders every use of the region before its destruction. */
    atomic_uint users;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static MPID_Link cache = LIST_EMPTY_AT(cache); /* the least recently used first */
static MPID_Link others = LIST_EMPTY_AT(others);
static size_t cached_count, idle_bytes;

static ucx_region *region_at(MPID_Link *link)
{
    return CONTAINER_OF(link, ucx_region, link);
}

static void destroy(ucx_region *region)
{
    ucx_pin_unmap(&region->pin);
    list_remove(&region->link);
    free(region);
}

/* ---- The cache ---- */

static void evict_idle(ucx_region *region)
{
    cached_count--;
    idle_bytes -= ucx_pin_size(&region->pin);
    destroy(region);
}

/* A region that is in use lives on until its release. */
static void evict(ucx_region *region)
{
    if (region->users == 0) {
        evict_idle(region);
        return;
    }
    region->is_cached = false;
    cached_count--;
    list_remove(&region->link);
    list_append(&others, &region->link);
}

static bool evict_oldest_idle(void)
{
    LIST_FOR_EACH (link, &cache) {
        if (region_at(link)->users == 0) {
            evict_idle(region_at(link));
            return true;
        }
    }
    return false;
}

static void enter_cache(ucx_region *region)
{
    if (cached_count == MOST_CACHED)
        evict(region_at(cache.next));
    region->is_cached = true;
    cached_count++;
    list_remove(&region->link);
    list_append(&cache, &region->link);
}

/* On the way it drops the regions inside the range, since one for all of it is about to be made. */
static ucx_region *find_cached(uintptr_t start, uintptr_t end)
{
    for (MPID_Link *link = cache.previous, *older; link != &cache; link = older) {
        ucx_region *region = region_at(link);
        const bool covers = region->pin.start <= start && end <= region->pin.end;
        older = link->previous;
        if (covers && ucx_pin_is_current(&region->pin, start))
            return region;
        if (covers || (start <= region->pin.start && region->pin.end <= end))
            evict(region);
    }
    return NULL;
}

void ucx_regions_sweep(void)
{
    static _Atomic uint64_t swept_to; /* only a hint; it orders nothing */
    if (LIKELY(unmapping_count() == swept_to))
        return;
    pthread_mutex_lock(&mutex);
    swept_to = unmapping_count();
    LIST_FOR_EACH (link, &cache)
        if (ucx_pin_is_stale(&region_at(link)->pin))
            evict(region_at(link));
    pthread_mutex_unlock(&mutex);
}

/* ---- Registering ---- */

/* Why a region has no handle. */
typedef struct refusal {
    const char *unfit_because;
    bool is_over_limit;
    ucs_status_t status;
} refusal;

static refusal pin(ucx_region *region)
{
    if (!ucx_pin_fits(&region->pin, idle_bytes))
        return (refusal){.is_over_limit = true};
    const char *objection = ucx_pin_prepare(&region->pin);
    if (objection)
        return (refusal){.unfit_because = objection};
    while (!ucx_pin_fits(&region->pin, 0))
        evict_oldest_idle();
    ucs_status_t status = ucx_pin_map(&region->pin, region->writable);
    /* The kernel or the card has a lower limit than we know of. */
    if (status != UCS_OK && idle_bytes > 0) {
        while (evict_oldest_idle())
            continue;
        status = ucx_pin_map(&region->pin, region->writable);
    }
    return (refusal){.status = status};
}

static ucx_region *make_region(const void *base, size_t length, bool writable)
{
    ucx_region *region = malloc(sizeof *region);
    if (region) {
        *region = (ucx_region){.pin = {.start = (uintptr_t)base, .end = (uintptr_t)base + length},
                               .writable = writable};
        list_append(&others, &region->link);
    }
    return region;
}

static int error_for(const ucx_pin *refused, refusal why)
{
    if (why.unfit_because)
        return ucx.host->error(MPID_ERR_BUFFER, "cannot register %zu bytes at %p: %s",
                               refused->end - refused->start, (void *)refused->start,
                               why.unfit_because);
    return why.is_over_limit ? ucx_pin_limit_error(refused)
                             : UCX_ERROR(why.status, "register the memory");
}

/* No call of the channel overlaps this one, and the courier touches no region. */
static int add_region(void *base, size_t length, bool writable, void **memory_handle)
{
    ucx_region *region = make_region(base, length, writable);
    if (!region)
        return UCX_ERROR(UCS_ERR_NO_MEMORY, "register the memory");
    const refusal why = pin(region);
    if (!region->pin.handle) {
        const int error = error_for(&region->pin, why);
        destroy(region);
        return error;
    }
    region->users = 1;
    *memory_handle = region;
    return 0;
}

static void remove_region(void *region)
{
    ucx_region_release(region);
}

const channel_memory ucx_memory = {add_region, remove_region};

/* ---- Using ---- */

static ucx_region *use(ucx_region *region, ucp_request_param_t *parameters)
{
    parameters->op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
    parameters->memh = region->pin.handle;
    if (region->is_cached) {
        idle_bytes -= region->users == 0 ? ucx_pin_size(&region->pin) : 0;
        list_remove(&region->link);
        list_append(&cache, &region->link);
    }
    region->users++;
    return region;
}

ucx_region *ucx_region_use(ucx_region *known, ucp_request_param_t *parameters)
{
    return known && !ucx.has_card && known->pin.handle ? use(known, parameters) : NULL;
}

/* The handle cannot be replaced under its other users. */
static bool is_or_becomes_current(ucx_region *known, uintptr_t address)
{
    if (ucx_pin_is_current(&known->pin, address))
        return true;
    if (known->users > 1 || known->is_exposed)
        return false;
    ucx_pin_unmap(&known->pin);
    pin(known);
    return known->pin.handle != NULL;
}

static ucx_region *find_or_register(ucx_region *known, const void *base, size_t length,
                                    ucp_request_param_t *parameters)
{
    const uintptr_t start = (uintptr_t)base;
    if (known && is_or_becomes_current(known, start))
        return use(known, parameters);
    ucx_region *region = find_cached(start, start + length);
    if (region)
        return use(region, parameters);
    if (!(region = make_region(base, length, true)))
        return NULL;
    pin(region);
    if (!region->pin.handle) {
        destroy(region);
        return NULL;
    }
    use(region, parameters);
    if (region->pin.watched_from <= start)
        enter_cache(region);
    return region;
}

ucx_region *ucx_region_get(ucx_region *known, const void *base, size_t length,
                           ucp_request_param_t *parameters)
{
    if (!ucx.has_card)
        return NULL;
    pthread_mutex_lock(&mutex);
    ucx_region *region = find_or_register(known, base, length, parameters);
    pthread_mutex_unlock(&mutex);
    return region;
}

/* Without a card nothing is cached, so only the last user needs the mutex. */
void ucx_region_release(ucx_region *region)
{
    if (!region || (!ucx.has_card && --region->users > 0))
        return;
    pthread_mutex_lock(&mutex);
    const bool is_idle = !ucx.has_card || --region->users == 0;
    if (is_idle && region->is_cached)
        idle_bytes += ucx_pin_size(&region->pin);
    else if (is_idle)
        destroy(region);
    pthread_mutex_unlock(&mutex);
}

int ucx_region_pack_key(void *memory_handle, void **key, size_t *length)
{
    ucx_region *region = memory_handle;
    void *packed;
    size_t size;
    const ucs_status_t status = ucp_rkey_pack(ucx.ucp, region->pin.handle, &packed, &size);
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
    LIST_FOR_EACH (link, &cache)
        evict(region_at(link));
    LIST_FOR_EACH (link, &others)
        ucx_pin_unmap(&region_at(link)->pin);
}
