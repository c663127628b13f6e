/* Registered memory: the regions that the device has asked for, which stay pinned until it removes
 * them, and a cache of the buffers that long transfers have used. When a limit is reached, the
 * cached region that was used least recently goes first.
 *
 * All workers share them, so that a buffer is registered once and an idle worker keeps no room from
 * a busy one. A mutex guards the lists and counts, and of all messages only those that use RDMA
 * take it. A registration can take milliseconds, so no system call is made under the mutex. */
#include <stdlib.h>
#include <string.h>

#include "mpid/channels/ucx/ucx.h"

/* The search is linear, but takes far less time than the transfer that needs it. */
enum { MOST_CACHED = 1024 };

struct ucx_region {
    MPID_Link link; /* in `cache`, `others` or `retired` */
    ucx_pin pin;
    bool writable;
    bool is_cached;
    bool is_exposed;  /* peers hold a key to this very handle */
    bool is_renewing; /* a thread is replacing its handle */
    /* The device, and operations in flight. Without a card it changes outside the mutex, and then
     * orders every use of the region before its destruction. */
    atomic_uint users;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static MPID_Link cache = LIST_EMPTY_AT(cache); /* the least recently used first */
static MPID_Link others = LIST_EMPTY_AT(others);
static MPID_Link retired = LIST_EMPTY_AT(retired); /* `unlock` destroys them */
static size_t cached_count;
static atomic_size_t idle_bytes; /* outside the mutex a hint, which orders nothing */

static ucx_region *region_at(MPID_Link *link)
{
    return CONTAINER_OF(link, ucx_region, link);
}

static void move_to(MPID_Link *list, ucx_region *region)
{
    list_remove(&region->link);
    list_append(list, &region->link);
}

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    MPID_Link doomed = LIST_EMPTY_AT(doomed);
    LIST_FOR_EACH (link, &retired)
        move_to(&doomed, region_at(link));
    pthread_mutex_unlock(&mutex);
    LIST_FOR_EACH (link, &doomed) {
        ucx_pin_unmap(&region_at(link)->pin);
        free(region_at(link));
    }
}

/* ---- The cache, under the mutex ---- */

/* A region that is in use lives on until its release. */
static void evict(ucx_region *region)
{
    region->is_cached = false;
    cached_count--;
    idle_bytes -= region->users == 0 ? ucx_pin_size(&region->pin) : 0;
    move_to(region->users == 0 ? &retired : &others, region);
}

static void enter_cache(ucx_region *region)
{
    if (cached_count == MOST_CACHED)
        evict(region_at(cache.next));
    region->is_cached = true;
    cached_count++;
    move_to(&cache, region);
}

/* On the way it drops the regions inside the range, since one for all of it is about to be made. */
static ucx_region *find_cached(uintptr_t start, uintptr_t end)
{
    for (MPID_Link *link = cache.previous, *older; link != &cache; link = older) {
        ucx_region *region = region_at(link);
        older = link->previous;
        if (region->pin.start <= start && end <= region->pin.end)
            return region;
        if (start <= region->pin.start && region->pin.end <= end)
            evict(region);
    }
    return NULL;
}

/* ---- The cache, from outside ---- */

/* The caller becomes a user of the region that it gets, whose handle may be stale. */
static ucx_region *take_cached(uintptr_t start, uintptr_t end)
{
    lock();
    ucx_region *region = find_cached(start, end);
    if (region) {
        idle_bytes -= region->users++ == 0 ? ucx_pin_size(&region->pin) : 0;
        move_to(&cache, region);
    }
    unlock();
    return region;
}

static void drop_stale(ucx_region *taken)
{
    lock();
    if (taken->is_cached)
        evict(taken);
    unlock();
    ucx_region_release(taken);
}

static bool drop_oldest_idle(void)
{
    lock();
    MPID_Link *link = cache.next;
    while (link != &cache && region_at(link)->users > 0)
        link = link->next;
    const bool has_found = link != &cache;
    if (has_found)
        evict(region_at(link));
    unlock();
    return has_found;
}

void ucx_regions_sweep(void)
{
    static _Atomic uint64_t swept_to; /* only a hint; it orders nothing */
    if (LIKELY(unmapping_count() == swept_to))
        return;
    lock();
    swept_to = unmapping_count();
    LIST_FOR_EACH (link, &cache)
        if (ucx_pin_is_stale(&region_at(link)->pin))
            evict(region_at(link));
    unlock();
}

/* ---- Registering ---- */

/* No other thread may use the region meanwhile. */
static ucs_status_t pin(ucx_region *region)
{
    if (!ucx_pin_fits(&region->pin, idle_bytes))
        return UCS_ERR_EXCEEDS_LIMIT;
    if (!ucx_pin_prepare(&region->pin))
        return UCS_ERR_INVALID_ADDR;
    while (!ucx_pin_fits(&region->pin, 0) && drop_oldest_idle())
        continue;
    ucs_status_t status = ucx_pin_map(&region->pin, region->writable);
    /* The kernel or the card has a lower limit than we know of, or another thread took the room. */
    if (status != UCS_OK && idle_bytes > 0) {
        while (drop_oldest_idle())
            continue;
        status = ucx_pin_map(&region->pin, region->writable);
    }
    return status;
}

/* The caller is its one user. */
static ucx_region *make_region(const void *base, size_t length, bool writable)
{
    ucx_region *region = malloc(sizeof *region);
    if (!region)
        return NULL;
    *region = (ucx_region){.pin = {.start = (uintptr_t)base, .end = (uintptr_t)base + length},
                           .writable = writable,
                           .users = 1};
    lock();
    list_append(&others, &region->link);
    unlock();
    return region;
}

static int add_region(void *base, size_t length, bool writable, void **memory_handle)
{
    ucx_region *region = make_region(base, length, writable);
    if (!region)
        return UCX_ERROR(UCS_ERR_NO_MEMORY, "register the memory");
    const ucs_status_t status = pin(region);
    if (status != UCS_OK) {
        const int error = ucx_pin_error(&region->pin, status);
        ucx_region_release(region);
        return error;
    }
    *memory_handle = region;
    return 0;
}

const channel_memory ucx_memory = {add_region, ucx_region_release};

/* ---- Using ---- */

void ucx_region_pass_handle(const ucx_region *region, ucp_request_param_t *parameters)
{
    if (!region)
        return;
    parameters->op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
    parameters->memh = region->pin.handle;
    if (region->pin.is_on_gpu)
        parameters->memory_type = UCS_MEMORY_TYPE_CUDA;
}

ucx_region *ucx_region_use(ucx_region *known)
{
    if (!known || ucx.has_card || !known->pin.handle)
        return NULL;
    known->users++;
    return known;
}

/* Replaces a stale handle, unless the region has a user besides the device and the caller. */
static bool renew(ucx_region *known)
{
    lock();
    const bool is_alone = known->users == 2 && !known->is_exposed;
    known->is_renewing = is_alone;
    unlock();
    if (!is_alone)
        return false;
    ucx_pin_unmap(&known->pin);
    pin(known);
    lock();
    known->is_renewing = false;
    unlock();
    return known->pin.handle != NULL;
}

/* Each of the next three gives a region whose handle is current, with the caller as a user; or
 * NULL. */

static ucx_region *get_known(ucx_region *known, uintptr_t start)
{
    lock();
    const bool is_free = !known->is_renewing;
    known->users += is_free;
    unlock();
    if (!is_free)
        return NULL;
    if (ucx_pin_is_current(&known->pin, start) || renew(known))
        return known;
    ucx_region_release(known);
    return NULL;
}

static ucx_region *get_cached(uintptr_t start, uintptr_t end)
{
    ucx_region *region;
    while ((region = take_cached(start, end)) && !ucx_pin_is_current(&region->pin, start))
        drop_stale(region);
    return region;
}

static ucx_region *get_new(const void *base, size_t length)
{
    ucx_region *region = make_region(base, length, true);
    if (!region || pin(region) != UCS_OK) {
        ucx_region_release(region);
        return NULL;
    }
    if (region->pin.watched_from <= (uintptr_t)base) {
        lock();
        enter_cache(region);
        unlock();
    }
    return region;
}

ucx_region *ucx_region_get(ucx_region *known, const void *base, size_t length)
{
    const uintptr_t start = (uintptr_t)base;
    if (!ucx.has_card)
        return NULL;
    ucx_region *region = known ? get_known(known, start) : NULL;
    if (!region)
        region = get_cached(start, start + length);
    return region ? region : get_new(base, length);
}

/* Without a card nothing is cached, so only the last user needs the mutex. */
void ucx_region_release(void *memory_handle)
{
    ucx_region *region = memory_handle;
    if (!region || (!ucx.has_card && --region->users > 0))
        return;
    lock();
    const bool is_idle = !ucx.has_card || --region->users == 0;
    if (is_idle && region->is_cached)
        idle_bytes += ucx_pin_size(&region->pin);
    else if (is_idle)
        move_to(&retired, region);
    unlock();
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
    lock();
    LIST_FOR_EACH (link, &cache)
        evict(region_at(link));
    unlock();
    LIST_FOR_EACH (link, &others)
        ucx_pin_unmap(&region_at(link)->pin);
}
