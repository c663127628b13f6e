/* The few facts needed come from sysfs when they are asked for, so that ranks need not load hwloc,
 * and so that they hold under any launcher. */
#include "machine/topology.h"

#include <glob.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CPUS = 8192, MAX_CACHES = 8 };

typedef struct cpu_mask {
    cpu_set_t words[MAX_CPUS / CPU_SETSIZE];
} cpu_mask;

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
    case DEPTH_PACKAGE:
        return read_line(cpu, "topology/core_siblings_list");
    case DEPTH_NUMA_NODE:
        return read_line(cpu, "node[0-9]*/cpulist");
    case DEPTH_CORE:
        return read_line(cpu, "topology/thread_siblings_list");
    default:
        return cpus_of_cache(cpu, (char)('1' + DEPTH_L1_CACHE - depth));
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

int topology_object(int depth)
{
    cpu_mask mask;
    if (sched_getaffinity(0, sizeof mask, mask.words) != 0)
        return -1;
    int cpu = 0, count = CPU_COUNT_S(sizeof mask, mask.words);
    while (!CPU_ISSET_S((size_t)cpu, sizeof mask, mask.words))
        cpu++;
    if (depth == DEPTH_PU)
        return count == 1 ? cpu : -1;

    char *list = cpus_of_object(cpu, depth);
    if (!list)
        return -1;
    int first = (int)strtol(list, NULL, 10);
    bool inside = count_listed(&mask, list) == count;
    free(list);
    return inside ? first : -1;
}
