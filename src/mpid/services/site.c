/* Where a process runs, as far as that decides how other jobs reach it. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "include/mpid.h"
#include "mpid/core/channel_choice.h"
#include "util/hash.h"

/* Abstract sockets and loopback belong to one network namespace of one running kernel. The host's
 * name tells apart virtual machines that were restored from one snapshot. */
static uint64_t identify_machine(void)
{
    char boot_id[64] = "";
    const int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && read(fd, boot_id, sizeof boot_id - 1) < 0)
        boot_id[0] = '\0';
    if (fd >= 0)
        close(fd);
    struct stat network = {0};
    struct utsname system = {0};
    stat("/proc/self/ns/net", &network);
    uname(&system);
    const uint64_t kernel = hash_string(HASH_START, boot_id);
    return hash_string(hash_number(kernel, network.st_ino), system.nodename);
}

MPID_Site MPID_Own_site(void)
{
    static uint64_t machine;
    if (!machine)
        machine = identify_machine();
    return (MPID_Site){machine, channel_choice.shm};
}
