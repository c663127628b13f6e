#include "util/limit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/basics.h"

/* A library that fails gives back what it had taken, so "close" must allow for all of that. */
enum { FEW_DESCRIPTORS = 64, LITTLE_ADDRESS_SPACE = 256 * MIB };

__attribute__((format(printf, 3, 4))) static void append(char *text, size_t size,
                                                         const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

static unsigned long long limit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

bool limit_allows_file(uint64_t size)
{
    return size <= limit_on(RLIMIT_FSIZE);
}

static void name_memory(char *text, size_t size)
{
    const unsigned long long space = limit_on(RLIMIT_AS), data = limit_on(RLIMIT_DATA);
    if (space != RLIM_INFINITY && space <= data)
        append(text, size, " (see ulimit -v, now %llu KiB)", space / KIB);
    else if (data != RLIM_INFINITY)
        append(text, size, " (see ulimit -d, now %llu KiB)", data / KIB);
    else
        append(text, size, " (no ulimit is set, and the machine has %ld MiB)",
               sysconf(_SC_PHYS_PAGES) / (MIB / sysconf(_SC_PAGESIZE)));
}

void limit_name(int error, char *text, size_t size)
{
    if (error == ENOMEM)
        name_memory(text, size);
    else if (error == EMFILE)
        append(text, size, " (see ulimit -n, now %llu)", limit_on(RLIMIT_NOFILE));
    else if (error == EAGAIN)
        append(text, size, " (see ulimit -u, ulimit -v and the cgroup's pids.max)");
}

/* Descriptors are given out lowest first, so the highest are the likeliest to be free. */
static bool has_few_descriptors(void)
{
    int unused = 0;
    for (int fd = getdtablesize() - 1; fd >= 0 && unused < FEW_DESCRIPTORS; fd--)
        unused += fcntl(fd, F_GETFD) < 0;
    return unused < FEW_DESCRIPTORS;
}

static bool has_little_address_space(void)
{
    char pages[32] = "";
    const int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_known = read(fd, pages, sizeof pages - 1) > 0;
    close(fd);
    const unsigned long long used = strtoull(pages, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
    return is_known && used + LITTLE_ADDRESS_SPACE > limit_on(RLIMIT_AS);
}

void limit_name_if_near(char *text, size_t size)
{
    if (has_few_descriptors())
        limit_name(EMFILE, text, size);
    else if (has_little_address_space())
        limit_name(ENOMEM, text, size);
}
