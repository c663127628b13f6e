/* A limit may stand on our own group or on any group above it, and the smallest counts. In a
 * container the upper groups are not mounted, so directories that are missing are passed over. */
#include "util/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define NO_LIMIT UINT64_MAX

typedef uint64_t limit_reader(const char *directory, bool v2);

/* The `index`th number in a file. "max" and -1 both read as NO_LIMIT. */
static uint64_t read_number(const char *directory, const char *file, int index)
{
    char path[PATH_MAX + NAME_MAX], text[64] = "";
    snprintf(path, sizeof path, "%s/%s", directory, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NO_LIMIT;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);

    long long number = 0;
    char *next = text;
    for (int i = 0; length > 0 && i <= index; i++)
        number = strtoll(next, &next, 10);
    return number > 0 ? (uint64_t)number : NO_LIMIT;
}

static uint64_t read_cpus(const char *directory, bool v2)
{
    uint64_t quota = read_number(directory, v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota == NO_LIMIT)
        return NO_LIMIT;
    uint64_t period =
        v2 ? read_number(directory, "cpu.max", 1) : read_number(directory, "cpu.cfs_period_us", 0);
    return period == NO_LIMIT ? NO_LIMIT : (quota + period - 1) / period;
}

static uint64_t read_memory(const char *directory, bool v2)
{
    uint64_t bytes = read_number(directory, v2 ? "memory.max" : "memory.limit_in_bytes", 0);
    return bytes >= UINT64_C(1) << 62 ? NO_LIMIT : bytes; /* v1 writes "none" as nearly 2^63 */
}

static bool lists_controller(char *list, const char *controller)
{
    for (const char *name; (name = strsep(&list, ","));)
        if (strcmp(name, controller) == 0)
            return true;
    return false;
}

static uint64_t smallest_upwards(const char *mount, char *group, bool v2, limit_reader *reader)
{
    uint64_t smallest = NO_LIMIT;
    if (strcmp(group, "/") == 0)
        group[0] = '\0';
    for (;;) {
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, CGROUP_ROOT "/%s%s", mount, group);
        uint64_t limit = reader(directory, v2);
        if (limit < smallest)
            smallest = limit;
        char *last = strrchr(group, '/');
        if (!last)
            return smallest;
        *last = '\0';
    }
}

static uint64_t find_limit(const char *controller, limit_reader *reader)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return NO_LIMIT;
    uint64_t limit = NO_LIMIT;
    char line[PATH_MAX - NAME_MAX]; /* ID:CONTROLLERS:GROUP, where v2 lists no controllers */
    while (limit == NO_LIMIT && fgets(line, sizeof line, groups)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (group && controllers[0] == '\0')
            limit = smallest_upwards("", group, true, reader);
        else if (group && lists_controller(controllers, controller))
            limit = smallest_upwards(controller, group, false, reader);
    }
    fclose(groups);
    return limit;
}

int cgroup_cpu_limit(void)
{
    uint64_t cpus = find_limit("cpu", read_cpus);
    return cpus > INT_MAX ? 0 : (int)cpus;
}

size_t cgroup_memory_limit(void)
{
    uint64_t bytes = find_limit("memory", read_memory);
    return bytes >= SIZE_MAX ? SIZE_MAX : (size_t)bytes;
}
