#include "mpi/dynamic/interface.h"

#include <glob.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_SIZE = 80 };

static bool file_says(const char *path, const char *word)
{
    char first[DEVICE_SIZE];
    FILE *file = fopen(path, "re");
    const bool does = file && fscanf(file, "%79s", first) == 1 && strcmp(first, word) == 0;
    if (file)
        fclose(file);
    return does;
}

/* RoCE: each address of the port names the interface that it belongs to. */
static bool carries_roce(const char *interface, const char *card, long port)
{
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "/sys/class/infiniband/%s/ports/%ld/gid_attrs/ndevs/*", card,
             port);
    glob_t files;
    if (glob(pattern, GLOB_NOSORT, NULL, &files) != 0)
        return false;
    bool found = false;
    for (size_t i = 0; i < files.gl_pathc && !found; i++)
        found = file_says(files.gl_pathv[i], interface);
    globfree(&files);
    return found;
}

/* IP over InfiniBand: the interface is on the same card, and counts its ports from 0. */
static bool is_on_port(const char *interface, const char *card, long port)
{
    char path[PATH_MAX], number[24];
    snprintf(path, sizeof path, "/sys/class/infiniband/%s/device/net/%s/dev_port", card, interface);
    snprintf(number, sizeof number, "%ld", port - 1);
    return file_says(path, number);
}

static bool is_of_device(const char *interface, const char *device)
{
    if (strcmp(interface, device) == 0)
        return true;
    char card[DEVICE_SIZE], digits[4] = "1";
    if (sscanf(device, "%79[^:]:%3[0-9]", card, digits) < 1)
        return false;
    const long port = strtol(digits, NULL, 10);
    return carries_roce(interface, card, port) || is_on_port(interface, card, port);
}

/* The place in the list, which commas divide, of the interface's device; or INT_MAX. */
static int place_in(const char *list, const char *interface)
{
    for (int place = 0; *list; place++) {
        const int length = (int)strcspn(list, ",");
        char device[DEVICE_SIZE];
        snprintf(device, sizeof device, "%.*s", length, list);
        if (strcmp(device, "all") == 0 || is_of_device(interface, device))
            return place;
        list += length + (list[length] == ',');
    }
    return INT_MAX;
}

/* Less is better, and INT_MAX rules an interface out. */
typedef int interface_rank(const struct ifaddrs *interface, const char *devices);

static int rank_if_named(const struct ifaddrs *interface, const char *devices)
{
    const int place = devices[0] == '^' ? INT_MAX : place_in(devices, interface->ifa_name);
    return place < INT_MAX && (interface->ifa_flags & IFF_LOOPBACK) ? INT_MAX - 1 : place;
}

static int rank_if_outward(const struct ifaddrs *interface, const char *devices)
{
    const bool is_excluded =
        devices[0] == '^' && place_in(devices + 1, interface->ifa_name) < INT_MAX;
    return is_excluded || (interface->ifa_flags & IFF_LOOPBACK) ? INT_MAX : 0;
}

static bool find_best(interface_rank *rank_of, struct in_addr *address)
{
    const char *devices = getenv("UCX_NET_DEVICES");
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return false;
    int best = INT_MAX;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        if (!(each->ifa_flags & IFF_RUNNING) || !each->ifa_addr ||
            each->ifa_addr->sa_family != AF_INET)
            continue;
        const int rank = rank_of(each, devices ? devices : "");
        if (rank < best) {
            best = rank;
            *address = ((const struct sockaddr_in *)each->ifa_addr)->sin_addr;
        }
    }
    freeifaddrs(all);
    return best < INT_MAX;
}

bool interface_find_named(struct in_addr *address)
{
    return find_best(rank_if_named, address);
}

bool interface_find_outward(struct in_addr *address)
{
    return find_best(rank_if_outward, address);
}
