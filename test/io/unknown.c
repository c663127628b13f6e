/* Linked in or preloaded: makes every file system look like one that the library has never heard
 * of. */
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int fstatfs(int descriptor, struct statfs *facts)
{
    const long result = syscall(SYS_fstatfs, descriptor, facts);
    facts->f_type = 0x12345;
    return (int)result;
}
