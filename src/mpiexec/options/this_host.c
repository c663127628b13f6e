#include "mpiexec/options/this_host.h"

#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <pwd.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "util/text.h"

static bool is_own_address(const char *address)
{
    static struct ifaddrs *interfaces; /* kept, since a host file may have 100,000 addresses */
    if (!interfaces && getifaddrs(&interfaces) != 0)
        return false;
    bool found = false;
    for (const struct ifaddrs *each = interfaces; each && !found; each = each->ifa_next) {
        char text[NI_MAXHOST];
        found = each->ifa_addr &&
                getnameinfo(each->ifa_addr, sizeof(struct sockaddr_in6), text, sizeof text, NULL, 0,
                            NI_NUMERICHOST) == 0 &&
                strcasecmp(text, address) == 0;
    }
    return found;
}

/* "n1" and "n1.example.org" are one host. */
static bool same_host(const char *a, const char *b)
{
    size_t length = strcspn(a, ".");
    if (strchr(a, '.') && strchr(b, '.'))
        return strcasecmp(a, b) == 0;
    return length == strcspn(b, ".") && strncasecmp(a, b, length) == 0;
}

/* To be another user, even here, takes ssh. */
static bool is_own_user(const char *name)
{
    size_t length = (size_t)(host_without_user(name) - name);
    if (length-- == 0)
        return true;
    const struct passwd *own = getpwuid(geteuid());
    return own && strlen(own->pw_name) == length && strncmp(own->pw_name, name, length) == 0;
}

bool host_is_local(const char *name)
{
    if (!is_own_user(name))
        return false;
    name = host_without_user(name);
    if (host_is_address(AF_INET, name) || host_is_address(AF_INET6, name))
        return text_starts_with(name, "127.") || strcmp(name, "::1") == 0 || is_own_address(name);
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, HOST_NAME_MAX);
    return same_host(name, "localhost") || same_host(name, own);
}

size_t hosts_count_local(const host_list *hosts)
{
    size_t count = 0;
    bool is_local = false;
    for (const host *each = hosts->items; each < hosts->items + hosts->count; each++) {
        if (each == hosts->items || strcasecmp(each[-1].name, each->name) != 0)
            is_local = host_is_local(each->name);
        count += is_local;
    }
    return count;
}
