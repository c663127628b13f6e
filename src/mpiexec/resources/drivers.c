#include "mpiexec/resources/drivers.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static driver_gpu *add_gpu(driver_gpus *found)
{
    found->items = grow(found->items, found->count, sizeof *found->items);
    return &found->items[found->count++];
}

void driver_gpus_free(driver_gpus *found)
{
    for (size_t i = 0; i < found->count; i++)
        strings_free(&found->items[i].instances);
    free(found->items);
    *found = (driver_gpus){0};
}

static uint64_t position_of(pci_address address)
{
    return (uint64_t)address.domain << 16 | address.bus << 8 | address.device << 3 |
           address.function;
}

int pci_address_compare(pci_address a, pci_address b)
{
    return (position_of(a) > position_of(b)) - (position_of(a) < position_of(b));
}

/* ---- NVIDIA: NVML, which comes with the driver. Its calls return 0 on success. ---- */

typedef struct nvml_pci_info {
    char short_name[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char name[32];
} nvml_pci_info;

static struct {
    int (*init)(void), (*shutdown)(void);
    int (*count)(unsigned *count);
    int (*handle)(unsigned index, void **gpu);
    int (*pci_info)(void *gpu, nvml_pci_info *info);
    int (*uuid)(void *gpu, char *uuid, unsigned size);
    int (*mig_mode)(void *gpu, unsigned *current, unsigned *pending);
    int (*mig_limit)(void *gpu, unsigned *count);
    int (*mig_handle)(void *gpu, unsigned index, void **instance);
} nvml;

static bool find_calls(void *library)
{
    const struct {
        const char *name;
        void *call;
    } calls[] = {
        {"nvmlInit_v2", &nvml.init},
        {"nvmlShutdown", &nvml.shutdown},
        {"nvmlDeviceGetCount_v2", &nvml.count},
        {"nvmlDeviceGetHandleByIndex_v2", &nvml.handle},
        {"nvmlDeviceGetPciInfo_v3", &nvml.pci_info},
        {"nvmlDeviceGetUUID", &nvml.uuid},
        {"nvmlDeviceGetMigMode", &nvml.mig_mode},
        {"nvmlDeviceGetMaxMigDeviceCount", &nvml.mig_limit},
        {"nvmlDeviceGetMigDeviceHandleByIndex", &nvml.mig_handle},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        void *address = dlsym(library, calls[i].name);
        if (!address)
            return false;
        memcpy(calls[i].call, (void *)&address, sizeof address);
    }
    return true;
}

static void describe_nvidia(void *handle, driver_gpu *gpu)
{
    nvml_pci_info info;
    if (nvml.pci_info(handle, &info) == 0)
        gpu->address = (pci_address){info.domain, info.bus, info.device, 0};
    nvml.uuid(handle, gpu->uuid, sizeof gpu->uuid);
    unsigned mode, pending, limit;
    gpu->is_divided = nvml.mig_mode(handle, &mode, &pending) == 0 && mode != 0;
    if (!gpu->is_divided || nvml.mig_limit(handle, &limit) != 0)
        return;
    for (unsigned i = 0; i < limit; i++) {
        void *instance;
        char uuid[sizeof gpu->uuid];
        if (nvml.mig_handle(handle, i, &instance) == 0 &&
            nvml.uuid(instance, uuid, sizeof uuid) == 0)
            strings_add(&gpu->instances, "%s", uuid);
    }
}

static int compare_gpus(const void *a, const void *b)
{
    return pci_address_compare(((const driver_gpu *)a)->address, ((const driver_gpu *)b)->address);
}

/* The count includes GPUs that we may not open, but those have no handle. */
bool drivers_list_nvidia(driver_gpus *found)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library || !find_calls(library))
        return false;
    if (nvml.init() != 0)
        return true;
    unsigned count = 0;
    nvml.count(&count);
    for (unsigned i = 0; i < count; i++) {
        void *handle;
        if (nvml.handle(i, &handle) == 0)
            describe_nvidia(handle, add_gpu(found));
    }
    nvml.shutdown();
    if (found->count > 0)
        qsort(found->items, found->count, sizeof *found->items, compare_gpus);
    return true;
}

/* ---- AMD: the nodes of the kernel's compute driver, which are CPUs or GPUs ---- */

typedef struct kfd_node {
    unsigned long long simd_count, domain, location_id, drm_render_minor, unique_id;
} kfd_node;

/* Returns false if there is no such node. One that a cgroup denies us cannot be read. */
static bool read_node(int number, kfd_node *node)
{
    const struct {
        const char *key;
        unsigned long long *value;
    } fields[] = {
        {"simd_count", &node->simd_count},   {"domain", &node->domain},
        {"location_id", &node->location_id}, {"drm_render_minor", &node->drm_render_minor},
        {"unique_id", &node->unique_id},
    };
    char line[128];
    snprintf(line, sizeof line, "/sys/class/kfd/kfd/topology/nodes/%d/properties", number);
    FILE *file = fopen(line, "re");
    if (!file)
        return false;
    *node = (kfd_node){0};
    for (char *value; (value = fgets(line, sizeof line, file));) {
        const char *key = strsep(&value, " ");
        for (size_t i = 0; value && i < COUNT_OF(fields); i++)
            if (strcmp(key, fields[i].key) == 0)
                *fields[i].value = strtoull(value, NULL, 10);
    }
    fclose(file);
    return true;
}

/* ROCm passes over a GPU whose device it cannot open. */
static bool can_open(const kfd_node *node)
{
    char path[64];
    snprintf(path, sizeof path, "/dev/dri/renderD%llu", node->drm_render_minor);
    const int opened = open(path, O_RDWR | O_CLOEXEC);
    if (opened >= 0)
        close(opened);
    return opened >= 0;
}

void drivers_list_amd(driver_gpus *found)
{
    kfd_node node;
    for (int number = 0; read_node(number, &node); number++) {
        if (node.simd_count == 0 || !can_open(&node))
            continue;
        driver_gpu *gpu = add_gpu(found);
        const unsigned place = (unsigned)node.location_id;
        /* The last three bits number the partitions of one card. */
        gpu->address =
            (pci_address){(unsigned)node.domain, place >> 8 & 0xFF, place >> 3 & 0x1F, 0};
        if (node.unique_id != 0)
            snprintf(gpu->uuid, sizeof gpu->uuid, "GPU-%016llx", node.unique_id);
    }
}
