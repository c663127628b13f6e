/* Linked in or preloaded: makes every file system look like one that the library has never heard
 * of, or like the one whose number is in FILE_SYSTEM. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int fstatfs(int descriptor, struct statfs *facts)
{
    const long result = syscall(SYS_fstatfs, descriptor, facts);
    const char *type = getenv("FILE_SYSTEM");
    facts->f_type = type ? strtol(type, NULL, 0) : 0x12345;
    return (int)result;
}
