#include "mpid/stats.h"

#include <inttypes.h>
#include <stdio.h>

#include "include/mpid.h"
#include "mpid/channel_module.h"
#include "mpid/settings.h"
#include "util/basics.h"

statistics stats;

#define VARIABLE(kind, name, field, help)                    \
    {                                                        \
        name, help, MPID_VARIABLE_##kind, &stats.field, NULL \
    }
#define COUNTER(field, help) VARIABLE(COUNT, #field, field, help)
#define TRAFFIC(name, way, how, words)                                             \
    VARIABLE(COUNT, name "_messages", sent[way][how].messages, "Messages " words), \
        VARIABLE(COUNT, name "_bytes", sent[way][how].bytes, "Bytes " words)
#define ROUTE(name, way, words)                                         \
    TRAFFIC(name "_eager", way, PROTOCOL_EAGER, "sent eagerly " words), \
        TRAFFIC(name "_rendezvous", way, PROTOCOL_RENDEZVOUS, "sent by rendezvous " words)

static const MPID_Variable counters[] = {
    ROUTE("self", ROUTE_SELF, "to this rank itself."),
    ROUTE("shm", ROUTE_SHM, "through shared memory."),
    ROUTE("network", ROUTE_NETWORK, "through the network channel."),
    COUNTER(bytes_pulled, "Bytes read through the kernel from a sender that was away."),
    COUNTER(bytes_mapped, "Bytes copied once, to or from a peer's MPI_Alloc_mem memory."),
    COUNTER(sleeps, "How often a wait has put this rank to sleep."),
    COUNTER(registrations_made, "Registrations of memory that was not all registered yet."),
    COUNTER(registrations_reused, "Registrations of memory that was registered already."),
    COUNTER(registrations_failed, "Registrations that failed."),
    VARIABLE(LEVEL, "bytes_registered", bytes_registered, "Memory registered now, in whole pages."),
    COUNTER(bytes_pushed, "Bytes written through the kernel to the receiver."),
    ROUTE("local", ROUTE_LOCAL, "to other jobs on this machine, through shared memory."),
    COUNTER(bytes_packed, "Bytes of scattered buffers that were packed for sending."),
    COUNTER(bytes_read_by_rdma, "Bytes of messages that were read straight from their senders."),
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
    const char *const routes[ROUTE_COUNT] = {"self", "shm", channel_choice.network, "local"};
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
    if (stats.bytes_pushed > 0)
        PRINT_LINE("copied once: %" PRIu64 " bytes pushed", stats.bytes_pushed);
    if (stats.bytes_read_by_rdma > 0)
        PRINT_LINE("read by RDMA: %" PRIu64 " bytes", stats.bytes_read_by_rdma);
    PRINT_LINE("registrations: %" PRIu64 " made, %" PRIu64 " reused, %" PRIu64 " failed",
               stats.registrations_made, stats.registrations_reused, stats.registrations_failed);
    PRINT_LINE("sleeps: %" PRIu64, stats.sleeps);
}
