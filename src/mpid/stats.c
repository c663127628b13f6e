#include "mpid/stats.h"

#include <inttypes.h>
#include <stdio.h>

#include "include/mpid.h"
#include "mpid/channel_module.h"
#include "mpid/settings.h"
#include "util/basics.h"

statistics stats;

/* clang-format off */
#define COUNTER(field, help) {#field, help, MPID_VARIABLE_COUNT, &stats.field}
#define TRAFFIC(name, way, how, words)                                                       \
    {name "_messages", "Messages sent " words, MPID_VARIABLE_COUNT, &stats.sent[way][how].messages}, \
    {name "_bytes", "Bytes sent " words, MPID_VARIABLE_COUNT, &stats.sent[way][how].bytes}
#define ROUTE(name, way, words)                                    \
    TRAFFIC(name "_eager", way, PROTOCOL_EAGER, words ", eagerly."), \
    TRAFFIC(name "_rendezvous", way, PROTOCOL_RENDEZVOUS, words ", by rendezvous.")
/* clang-format on */

static const MPID_Variable counters[] = {
    ROUTE("self", ROUTE_SELF, "to this rank itself"),
    ROUTE("shm", ROUTE_SHM, "through shared memory"),
    ROUTE("network", ROUTE_NETWORK, "through the network channel"),
    COUNTER(bytes_pulled, "Bytes read through the kernel from a sender that was away."),
    COUNTER(bytes_mapped, "Bytes copied once, to or from a peer's MPI_Alloc_mem memory."),
    COUNTER(sleeps, "How often a wait has put this rank to sleep."),
    COUNTER(registrations_made, "Registrations of memory that was not all registered yet."),
    COUNTER(registrations_reused, "Registrations of memory that was registered already."),
    COUNTER(registrations_failed, "Registrations that failed."),
    {"bytes_registered", "The memory that is registered now, in whole pages.", MPID_VARIABLE_LEVEL,
     &stats.bytes_registered},
};

const MPID_Variable *MPID_Counter(int index)
{
    return (size_t)index < COUNT_OF(counters) ? &counters[index] : NULL;
}

/* Each line is one write, so that those of several ranks do not mix. */
#define PRINT_LINE(format, ...) \
    fprintf(stderr, "sluice: rank %d: " format "\n", MPIR_Process.rank, __VA_ARGS__)

void stats_report(void)
{
    if (!settings.stats)
        return;
    const char *const routes[ROUTE_COUNT] = {"self", "shm", channel_choice.network};
    const char *const protocols[PROTOCOL_COUNT] = {"eager", "rendezvous"};
    for (route way = 0; way < ROUTE_COUNT; way++) {
        for (protocol how = 0; how < PROTOCOL_COUNT; how++) {
            const traffic sent = stats.sent[way][how];
            if (sent.messages > 0)
                PRINT_LINE("%s %s: %" PRIu64 " messages, %" PRIu64 " bytes", routes[way],
                           protocols[how], sent.messages, sent.bytes);
        }
    }
    if (stats.bytes_pulled > 0 || stats.bytes_mapped > 0)
        PRINT_LINE("copied once: %" PRIu64 " bytes pulled, %" PRIu64 " bytes mapped",
                   stats.bytes_pulled, stats.bytes_mapped);
    PRINT_LINE("registrations: %" PRIu64 " made, %" PRIu64 " reused, %" PRIu64 " failed",
               stats.registrations_made, stats.registrations_reused, stats.registrations_failed);
    PRINT_LINE("sleeps: %" PRIu64, stats.sleeps);
}
