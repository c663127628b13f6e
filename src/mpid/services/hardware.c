/* Which hardware this process is bound inside. The few facts needed come from sysfs when they are
 * asked for, so that ranks need not load hwloc, and so that they hold under any launcher. */
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "include/mpid.h"
#include "mpid/core/settings.h"
#include "util/basics.h"

enum { MAX_CPUS = 8192, MAX_CACHES = 8 };

typedef struct cpu_mask {
    cpu_set_t words[MAX_CPUS / CPU_SETSIZE];
} cpu_mask;

enum { MACHINE, PACKAGE, NUMA_NODE, L3_CACHE, L2_CACHE, L1_CACHE, CORE, PU };

static const char *const level_names[] = {"Machine", "Package", "NUMANode", "L3Cache",
                                          "L2Cache", "L1Cache", "Core",     "PU"};

/* The first line of the first file that matches `pattern` in a CPU's folder, or NULL. */
static char *read_line(int cpu, const char *pattern)
{
    char path[128], *line = NULL;
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/%s", cpu, pattern);
    glob_t found;
    if (glob(path, 0, NULL, &found) != 0)
        return NULL;
    FILE *file = fopen(found.gl_pathv[0], "re");
    globfree(&found);
    if (!file)
        return NULL;
    if (getline(&line, &(size_t){0}, file) < 0) {
        free(line);
        line = NULL;
    }
    fclose(file);
    return line;
}

static char *cpus_of_cache(int cpu, char level)
{
    for (int index = 0; index < MAX_CACHES; index++) {
        char file[64];
        snprintf(file, sizeof file, "cache/index%d/level", index);
        char *line = read_line(cpu, file);
        bool matches = line && line[0] == level;
        free(line);
        snprintf(file, sizeof file, "cache/index%d/shared_cpu_list", index);
        if (matches)
            return read_line(cpu, file);
    }
    return NULL;
}

/* The CPUs of the object that `cpu` is in, as a list such as "0-3,8-11"; or NULL. */
static char *cpus_of_object(int cpu, int depth)
{
    switch (depth) {
    case PACKAGE:
        return read_line(cpu, "topology/core_siblings_list");
    case NUMA_NODE:
        return read_line(cpu, "node[0-9]*/cpulist");
    case CORE:
        return read_line(cpu, "topology/thread_siblings_list");
    default:
        return cpus_of_cache(cpu, (char)('1' + L1_CACHE - depth));
    }
}

static int count_listed(const cpu_mask *mask, char *list)
{
    int count = 0;
    for (char *range; (range = strsep(&list, ","));) {
        long first = strtol(range, &range, 10);
        long last = *range == '-' ? strtol(range + 1, NULL, 10) : first;
        for (long cpu = first; cpu <= last; cpu++)
            count += CPU_ISSET_S((size_t)cpu, sizeof *mask, mask->words) != 0;
    }
    return count;
}

const char *MPID_Hardware_level(int depth)
{
    return depth >= 0 && (size_t)depth < COUNT_OF(level_names) ? level_names[depth] : NULL;
}

/* An object goes by the number of its first CPU. */
int MPID_Hardware_object(int depth)
{
    if (depth == MACHINE)
        return 0;
    if (settings_pretended_cores[0] > 0 && MPID_Hardware_level(depth))
        return MPIR_Process.rank / (depth <= L3_CACHE ? settings_pretended_cores[depth - 1] : 1);
    cpu_mask mask;
    if (!MPID_Hardware_level(depth) || sched_getaffinity(0, sizeof mask, mask.words) != 0)
        return -1;
    int cpu = 0, count = CPU_COUNT_S(sizeof mask, mask.words);
    while (!CPU_ISSET_S((size_t)cpu, sizeof mask, mask.words))
        cpu++;
    if (depth == PU)
        return count == 1 ? cpu : -1;

    char *list = cpus_of_object(cpu, depth);
    if (!list)
        return -1;
    int first = (int)strtol(list, NULL, 10);
    bool inside = count_listed(&mask, list) == count;
    free(list);
    return inside ? first : -1;
}
