/* Linked into a program, this takes something away from it once it has been loaded:
 *
 *     STARVE_DESCRIPTORS=N    leaves it N more descriptors
 *     STARVE_KIB=N            leaves it that much more address space
 *     STARVE_ALLOCATIONS=N    lets the library allocate N times, and never again */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static long allocations_left = -1;

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : -1;
}

static void set_limit(int resource, long limit)
{
    if (setrlimit(resource, &(struct rlimit){limit, limit}) != 0)
        abort();
}

static long address_space_in_use(void)
{
    char pages[32] = "";
    const int fd = open("/proc/self/statm", O_RDONLY);
    if (read(fd, pages, sizeof pages - 1) <= 0)
        abort();
    close(fd);
    return strtol(pages, NULL, 10) * sysconf(_SC_PAGESIZE);
}

static int limit_that_leaves(long descriptors)
{
    int limit = 0;
    while (descriptors > 0 || fcntl(limit, F_GETFD) >= 0)
        descriptors -= fcntl(limit++, F_GETFD) < 0;
    return limit;
}

__attribute__((constructor)) static void starve(void)
{
    const long kib = number_in("STARVE_KIB"), descriptors = number_in("STARVE_DESCRIPTORS");
    if (kib >= 0)
        set_limit(RLIMIT_AS, address_space_in_use() + kib * 1024);
    if (descriptors >= 0)
        set_limit(RLIMIT_NOFILE, limit_that_leaves(descriptors));
    allocations_left = number_in("STARVE_ALLOCATIONS");
}

static bool is_refused(void *caller)
{
    Dl_info place;
    if (allocations_left < 0 || !dladdr(caller, &place) || !strstr(place.dli_fname, "/libmpi"))
        return false;
    if (allocations_left > 0) {
        allocations_left--;
        return false;
    }
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return is_refused(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return is_refused(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return is_refused(__builtin_return_address(0)) ? NULL : __libc_realloc(memory, size);
}
