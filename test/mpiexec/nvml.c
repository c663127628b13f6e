/* Stands in for NVIDIA's libnvidia-ml.so.1 in devices.sh. GPUS has a word for each GPU: its bus in
 * two digits, and then 'x' if it may not be opened, or its number of MIG instances, or '-'. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS, NOT_SUPPORTED = 3, NO_PERMISSION, NOT_FOUND = 6, WORD = 4, INSTANCE = 256 };

typedef uintptr_t handle; /* a GPU's index, plus INSTANCE for each of its instances up to this */

static const char *word_of(handle gpu)
{
    const char *all = getenv("GPUS");
    return all ? all + gpu % INSTANCE * WORD : "";
}

int nvmlInit_v2(void)
{
    return SUCCESS;
}

int nvmlShutdown(void)
{
    return SUCCESS;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = (unsigned)(strlen(word_of(0)) + 1) / WORD;
    return SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, handle *gpu)
{
    *gpu = index;
    return word_of(index)[2] == 'x' ? NO_PERMISSION : SUCCESS;
}

/* The domain, the bus and the device follow a name of 16 bytes. */
int nvmlDeviceGetPciInfo_v3(handle gpu, unsigned *info)
{
    char bus[3] = {word_of(gpu)[0], word_of(gpu)[1]};
    info[4] = info[6] = 0;
    info[5] = (unsigned)strtoul(bus, NULL, 16);
    return SUCCESS;
}

int nvmlDeviceGetUUID(handle gpu, char *uuid, unsigned size)
{
    snprintf(uuid, size, "%s-%.2s-%u", gpu < INSTANCE ? "GPU" : "MIG", word_of(gpu),
             (unsigned)(gpu / INSTANCE));
    return SUCCESS;
}

int nvmlDeviceGetMigMode(handle gpu, unsigned *current, unsigned *pending)
{
    *current = *pending = 1;
    return word_of(gpu)[2] == '-' ? NOT_SUPPORTED : SUCCESS;
}

int nvmlDeviceGetMaxMigDeviceCount(handle gpu, unsigned *count)
{
    (void)gpu;
    *count = 7;
    return SUCCESS;
}

int nvmlDeviceGetMigDeviceHandleByIndex(handle gpu, unsigned index, handle *instance)
{
    *instance = gpu + (handle)INSTANCE * (index + 1);
    return index < (unsigned)(word_of(gpu)[2] - '0') ? SUCCESS : NOT_FOUND;
}
