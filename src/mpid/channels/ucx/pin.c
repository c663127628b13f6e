/* One registration with UCX, and the bound on all. Threads may work on different pins at once.
 *
 * To a card a handle means pages, not addresses: once the program has unmapped the memory, the card
 * would go on moving the old pages. So a handle is used again only if the kernel would have told of
 * any change. Without a card nothing is pinned, and a handle never goes stale. */
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "mpid/channels/ucx/ucx.h"
#include "util/mapping.h"
#include "util/text.h"

static atomic_size_t pinned_bytes; /* with those being registered; a count, which orders nothing */
static size_t most_pinned;
static const char *limit_name;

/* ---- The bound ---- */

/* What RLIMIT_MEMLOCK leaves of memory to pin. */
static size_t room_under_rlimit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    size_t room = limit.rlim_cur;
    char line[256];
    FILE *status = fopen("/proc/self/status", "re");
    while (status && fgets(line, sizeof line, status)) {
        if (text_starts_with(line, "VmPin:"))
            room -= size_min(room, strtoull(line + 6, NULL, 10) * KIB);
        if (text_starts_with(line, "CapEff:") && strtoull(line + 7, NULL, 16) >> CAP_IPC_LOCK & 1)
            room = SIZE_MAX;
    }
    if (status)
        fclose(status);
    return room;
}

/* UCX gets half of the room: its own buffers grow, and it cannot do without them. */
void ucx_pins_set_bound(void)
{
    const size_t share = room_under_rlimit() / 2 + pinned_bytes / 2,
                 setting = ucx.host->register_limit;
    most_pinned = size_min(share, setting);
    limit_name = share < setting ? "half of what RLIMIT_MEMLOCK, ulimit -l, leaves"
                                 : "SLUICE_REGISTER_LIMIT";
}

size_t ucx_pin_size(const ucx_pin *pin)
{
    const size_t page = (size_t)getpagesize();
    return ucx.has_card ? size_round_up(pin->end, page) - pin->start / page * page : 0;
}

bool ucx_pin_fits(const ucx_pin *pin, size_t freed_bytes)
{
    return pinned_bytes + ucx_pin_size(pin) <= most_pinned + freed_bytes;
}

static bool reserve(size_t bytes)
{
    size_t before = pinned_bytes;
    while (before + bytes <= most_pinned)
        if (atomic_compare_exchange_weak(&pinned_bytes, &before, before + bytes))
            return true;
    return false;
}

int ucx_pin_error(const ucx_pin *pin, ucs_status_t status)
{
    if (pin->unfit_because)
        return ucx.host->error(MPID_ERR_BUFFER, "cannot register %zu bytes at %p: %s",
                               pin->end - pin->start, (void *)pin->start, pin->unfit_because);
    if (status != UCS_ERR_EXCEEDS_LIMIT)
        return UCX_ERROR(status, "register the memory");
    return ucx.host->error(MPID_ERR_NO_MEM,
                           "cannot pin %zu bytes: over the limit of %zu bytes (%s), of which %zu "
                           "are in use",
                           ucx_pin_size(pin), most_pinned, limit_name, (size_t)pinned_bytes);
}

/* ---- Registering ---- */

static bool is_shared_memory(const mapping *shared)
{
    static const char *const names[] = {"/memfd:", "/dev/shm/",      "/dev/zero",
                                        "/SYSV",   "/anon_hugepage", "[anon_shmem:"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_starts_with(shared->name, names[i]))
            return true;
    return false;
}

/* A file can lose its pages to ftruncate or fallocate, in any process, and no event tells of it.
 * The device does that to its own shared memory only after it has unmapped the pages. */
static bool only_we_can_change(const mapping *found)
{
    return !found->has_file || text_starts_with(found->name, "/memfd:sluice ");
}

/* UCX always registers for writing, and so would dirty every page of a file. */
static const char *judge_and_watch(const mapping *found, void *opaque_pin)
{
    ucx_pin *pin = opaque_pin;
    if (!found->is_writable || !found->is_readable)
        return "not writable, and UCX pins only memory that is";
    if (found->is_shared && !is_shared_memory(found))
        return "a mapped file, whose pages a card would make dirty";
    if (!only_we_can_change(found) || !unmapping_watch(found->start, found->end))
        pin->watched_from = UINTPTR_MAX;
    else if (pin->watched_from == UINTPTR_MAX)
        pin->watched_from = found->start;
    return NULL;
}

bool ucx_pin_prepare(ucx_pin *pin)
{
    pin->watched_from = UINTPTR_MAX;
    pin->checked_to = unmapping_count();
    pin->is_on_gpu = ucx.has_cuda && ucx.host->is_on_gpu((void *)pin->start);
    if (ucx.has_card && !pin->is_on_gpu)
        pin->unfit_because =
            mapping_check((void *)pin->start, pin->end - pin->start, judge_and_watch, pin);
    return !pin->unfit_because;
}

ucs_status_t ucx_pin_map(ucx_pin *pin, bool writable)
{
    const unsigned reading = UCP_MEM_MAP_PROT_LOCAL_READ | UCP_MEM_MAP_PROT_REMOTE_READ;
    const unsigned writing = UCP_MEM_MAP_PROT_LOCAL_WRITE | UCP_MEM_MAP_PROT_REMOTE_WRITE;
    const ucp_mem_map_params_t parameters = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_PROT | UCP_MEM_MAP_PARAM_FIELD_MEMORY_TYPE,
        .address = (void *)pin->start,
        .length = pin->end - pin->start,
        .prot = writable ? reading | writing : reading,
        .memory_type = pin->is_on_gpu ? UCS_MEMORY_TYPE_CUDA : UCS_MEMORY_TYPE_HOST,
    };
    ucp_mem_h handle;
    if (!reserve(ucx_pin_size(pin)))
        return UCS_ERR_EXCEEDS_LIMIT;
    ucx_log_set_quiet(true);
    const ucs_status_t status = ucp_mem_map(ucx.ucp, &parameters, &handle);
    ucx_log_set_quiet(false);
    pin->handle = status == UCS_OK ? handle : NULL;
    if (!pin->handle)
        pinned_bytes -= ucx_pin_size(pin);
    return status;
}

void ucx_pin_unmap(ucx_pin *pin)
{
    if (!pin->handle)
        return;
    ucp_mem_unmap(ucx.ucp, pin->handle);
    pinned_bytes -= ucx_pin_size(pin);
    pin->handle = NULL;
}

/* ---- Reuse ---- */

bool ucx_pin_is_stale(ucx_pin *pin)
{
    return unmapping_has_touched(pin->start, pin->end, &pin->checked_to);
}

/* The log of unmappings is read before the probe, which must not touch new memory that another
 * userfaultfd may own. It is read again afterwards, for an event that was on its way. GPU memory is
 * never cached, and the device sees when it is freed. */
bool ucx_pin_is_current(ucx_pin *pin, uintptr_t address)
{
    if (pin->is_on_gpu)
        return pin->handle != NULL;
    return pin->handle && address >= pin->watched_from && !ucx_pin_is_stale(pin) &&
           unmapping_is_settled(address) && !ucx_pin_is_stale(pin);
}
