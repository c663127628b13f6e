/* Notices that the program has loaded a GPU's driver, and tells which buffers are a GPU's.
 *
 * A program may load the driver at any time, and one that never does must not pay for looking. The
 * loader keeps its libraries in a list, and adds each at the end. So we load an empty module, the
 * bookmark, and MPID_gpu_watch points at its link to the next: while that is NULL, nothing has been
 * loaded since we last looked. Watching the program's own last library would keep it from being
 * unloaded. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "mpid/buffer/gpu/gpu.h"
#include "mpid/buffer/layout.h"
#include "util/module.h"

static const struct {
    const char *driver, *module;
} vendors[] = {{"libcuda.so.1", "cuda"}};

const gpu_vendor *gpu;
static void *const not_null = &gpu;
void *const volatile *volatile MPID_gpu_watch = &not_null;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool has_driver; /* publishes `gpu`, which is NULL if the driver is of no use */
static char why_not[400];
static void *bookmark;

/* ---- The driver ---- */

static void adopt(const char *module, void *driver)
{
    const gpu_vendor *vendor = module_open(module, "sluice_gpu_1", why_not, sizeof why_not);
    const int error = vendor ? vendor->open(driver, MPID_Error) : MPID_SUCCESS;
    if (error)
        MPID_Error_text(error, why_not, sizeof why_not);
    else
        gpu = vendor;
    if (!gpu)
        fprintf(stderr, "sluice: warning: GPU buffers cannot be used: %s\n", why_not);
    has_driver = true;
}

static bool find_driver(bool may_load)
{
    for (size_t i = 0; i < COUNT_OF(vendors) && !has_driver; i++) {
        if (!may_load && !module_is_loaded(vendors[i].driver))
            continue;
        void *driver = dlopen(vendors[i].driver, RTLD_LAZY | (may_load ? 0 : RTLD_NOLOAD));
        const char *why = dlerror();
        if (driver)
            adopt(vendors[i].module, driver);
        else if (why)
            snprintf(why_not, sizeof why_not, "%s", why);
    }
    return has_driver;
}

/* Returns its link, or NULL if it cannot be loaded. */
static void *const *move_bookmark(void)
{
    struct link_map *entry;
    if (bookmark)
        dlclose(bookmark);
    bookmark = module_load("bookmark", why_not, sizeof why_not);
    return bookmark && dlinfo(bookmark, RTLD_DI_LINKMAP, &entry) == 0
               ? (void *const *)&entry->l_next
               : NULL;
}

/* A thread may still read the old bookmark's link, and find anything there. But its buffer is older
 * than the first look here, and so is the host's. The second finds a driver that came meanwhile. */
OUT_OF_LINE static void look_for_driver(void)
{
    pthread_mutex_lock(&mutex);
    if (MPID_Gpu_may_be_in_use()) {
        MPID_gpu_watch = &not_null;
        void *const *link = find_driver(false) ? NULL : move_bookmark();
        if (link && !find_driver(false))
            MPID_gpu_watch = link;
    }
    pthread_mutex_unlock(&mutex);
}

bool MPID_Gpu_is_in_use(void)
{
    if (!has_driver && MPID_Gpu_may_be_in_use())
        look_for_driver();
    return has_driver && gpu;
}

int MPID_Gpu_count(void)
{
    int count = 0;
    pthread_mutex_lock(&mutex);
    if (find_driver(true))
        MPID_gpu_watch = &not_null;
    const int error = gpu ? gpu->count(&count) : MPID_SUCCESS;
    if (error)
        MPID_Error_text(error, why_not, sizeof why_not);
    else if (gpu)
        snprintf(why_not, sizeof why_not, "the driver has found none");
    pthread_mutex_unlock(&mutex);
    return error ? 0 : count;
}

void MPID_Gpu_describe(int number, char *text, size_t size)
{
    if (MPID_Gpu_count() > 0) {
        gpu->describe(number, text, size);
        return;
    }
    pthread_mutex_lock(&mutex);
    snprintf(text, size, "%s", why_not);
    pthread_mutex_unlock(&mutex);
}

/* ---- Buffers ---- */

static uintptr_t heap_start;

__attribute__((constructor)) static void note_heap(void)
{
    heap_start = (uintptr_t)sbrk(0);
}

/* The heap that small blocks from malloc are in needs no question to the driver. */
static bool is_on_gpu(uintptr_t address)
{
    return (address < heap_start || address >= (uintptr_t)sbrk(0)) && gpu->owns(address);
}

static uintptr_t first_byte_of(uintptr_t base, const Part *part)
{
    for (; part->nested; part = part->nested->parts)
        base += (uintptr_t)part->offset;
    return base + (uintptr_t)part->offset;
}

/* The parts of a datatype of absolute addresses may each be anywhere. Gives the first that is on a
 * GPU, or 0. */
static uintptr_t first_part_on_gpu(const MPID_Layout *layout)
{
    for (size_t i = 0; i < layout->part_count; i++) {
        const uintptr_t address = first_byte_of(0, &layout->parts[i]);
        if (is_on_gpu(address))
            return address;
    }
    return 0;
}

uintptr_t gpu_first_byte(const MPID_Data *data)
{
    const MPID_Layout *layout = MPID_Data_layout(data);
    if (!layout)
        return (uintptr_t)data->base;
    return data->base ? first_byte_of((uintptr_t)data->base, layout->parts)
                      : first_part_on_gpu(layout);
}

const MPID_Layout *MPID_Gpu_mark(const void *base, size_t bytes, const MPID_Layout *layout)
{
    const MPID_Data data = MPID_Data_on_host(base, bytes, layout);
    if (bytes > 0 && MPID_Gpu_is_in_use() && is_on_gpu(gpu_first_byte(&data)))
        return (const MPID_Layout *)((uintptr_t)layout | MPID_GPU_MARK);
    return layout;
}

bool gpu_note_use(const gpu_allocation *allocation)
{
    static _Atomic uint64_t ids[1021]; /* hints, which order nothing */
    return atomic_exchange_explicit(&ids[allocation->id % COUNT_OF(ids)], allocation->id,
                                    memory_order_relaxed) == allocation->id;
}
