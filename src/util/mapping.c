#include "util/mapping.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/* PROCMAP_QUERY of Linux 6.11, which older headers lack. */
typedef struct map_query {
    uint64_t size, query_flags, address;
    uint64_t start, end, flags, page_size, offset, inode;
    uint32_t major, minor, name_size, build_id_size;
    uint64_t name, build_id;
} map_query;

enum { QUERY_READABLE = 1, QUERY_WRITABLE = 2, QUERY_SHARED = 8 };

/* Takes time for every mapping below the address, so it serves only where the query is missing. */
static bool read_mapping(FILE *maps, uintptr_t address, mapping *found)
{
    char line[PATH_MAX + 128], rights[5], *rest;
    while (fgets(line, sizeof line, maps)) {
        found->start = strtoull(line, &rest, 16);
        found->end = strtoull(rest + 1, &rest, 16);
        if (found->end <= address)
            continue;
        uint64_t inode;
        found->name[0] = '\0';
        if (sscanf(rest, "%4s %*s %*s %" SCNu64 " %4095[^\n]", rights, &inode, found->name) < 2)
            return false;
        found->is_readable = rights[0] == 'r';
        found->is_writable = rights[1] == 'w';
        found->is_shared = rights[3] == 's';
        found->has_file = inode != 0 || found->is_shared;
        return found->start <= address;
    }
    return false;
}

static bool find_mapping(FILE *maps, uintptr_t address, mapping *found)
{
    map_query query = {.size = sizeof query,
                       .address = address,
                       .name = (uintptr_t)found->name,
                       .name_size = sizeof found->name};
    found->name[0] = '\0';
    if (ioctl(fileno(maps), _IOWR('f', 17, map_query), &query) != 0)
        return errno != ENOENT && read_mapping(maps, address, found);
    found->start = query.start;
    found->end = query.end;
    found->is_readable = query.flags & QUERY_READABLE;
    found->is_writable = query.flags & QUERY_WRITABLE;
    found->is_shared = query.flags & QUERY_SHARED;
    found->has_file = query.inode != 0 || found->is_shared;
    return true;
}

const char *mapping_check(const void *base, size_t length, mapping_judge *judge, void *argument)
{
    /* /proc/self has no mappings once the main thread has exited. */
    FILE *maps = fopen("/proc/thread-self/maps", "re");
    if (!maps)
        return NULL;
    const char *objection = NULL;
    mapping found = {.end = (uintptr_t)base};
    while (!objection && found.end - (uintptr_t)base < length)
        objection = find_mapping(maps, found.end, &found) ? judge(&found, argument) : "not mapped";
    fclose(maps);
    return objection;
}
