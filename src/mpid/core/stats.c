#include "mpid/core/stats.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "mpid/core/channel_choice.h"
#include "mpid/core/endpoint.h"
#include "mpid/core/settings.h"

#define VARIABLE(kind, name, field, help)                                 \
    {                                                                     \
        name, help, MPID_VARIABLE_##kind, &endpoints[0].stats.field, NULL \
    }
#define COUNTER(field, help) VARIABLE(COUNT, #field, field, help)
/* NOLINTBEGIN(bugprone-macro-parentheses): `protocol` is a member, and so takes none. */
#define TRAFFIC(name, protocol, route, words)                                                     \
    VARIABLE(COUNT, name "_" #protocol "_messages", protocol[route].messages, "Messages " words), \
        VARIABLE(COUNT, name "_" #protocol "_bytes", protocol[route].bytes, "Bytes " words)
/* NOLINTEND(bugprone-macro-parentheses) */
#define ROUTE(name, route, words)                       \
    TRAFFIC(name, eager, route, "sent eagerly " words), \
        TRAFFIC(name, rendezvous, route, "sent by rendezvous " words)
#define WAY(name, way, words) \
    VARIABLE(COUNT, "way_" name "_messages", rendezvous_by_way[way], "Messages sent to be " words)
#define GPU(field, help)                                                 \
    {                                                                    \
        "gpu_" #field, help, MPID_VARIABLE_COUNT, &gpu_stats.field, NULL \
    }

struct gpu_statistics gpu_stats;

static const MPID_Variable counters[] = {
    ROUTE("self", ROUTE_SELF, "to this rank itself."),
    ROUTE("shm", ROUTE_SHM, "through shared memory."),
    ROUTE("network", ROUTE_NETWORK, "through the network channel."),
    COUNTER(bytes_pulled, "Bytes read through the kernel from the sender."),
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
    WAY("pipelined", WAY_PIPELINED, "copied through a channel once they are matched."),
    WAY("kernel", WAY_KERNEL, "copied once, through the kernel."),
    WAY("mapped", WAY_MAPPED, "copied once, out of MPI_Alloc_mem memory."),
    WAY("rdma", WAY_RDMA, "read by RDMA."),
    WAY("gpu", WAY_GPU, "copied from GPU to GPU, if their receivers can."),
    GPU(bytes_to_host, "Bytes staged from a GPU to the host."),
    GPU(bytes_from_host, "Bytes staged from the host to a GPU."),
    GPU(bytes_by_ipc, "Bytes read straight from a neighbour's GPU memory."),
    GPU(bytes_packed, "Bytes packed on a GPU for a neighbour to read."),
    GPU(bytes_reduced, "Bytes that kernels on a GPU have reduced."),
    GPU(packing_kernels, "Kernels that have packed or unpacked on a GPU."),
    GPU(mappings_made, "Allocations on neighbours' GPUs that were mapped."),
    GPU(mappings_failed, "Those that the driver refused to map, so that their data was staged."),
};

/* Moves the other endpoints' counts to endpoint 0, where the variables point. */
static const statistics *add_up(void)
{
    uint64_t *total = (uint64_t *)&endpoints[0].stats;
    for (int number = 1; number < device.endpoint_count; number++) {
        uint64_t *part = (uint64_t *)&endpoints[number].stats;
        for (size_t i = 0; i < sizeof(statistics) / sizeof *part; i++)
            total[i] += part[i];
        memset(part, 0, sizeof(statistics));
    }
    return &endpoints[0].stats;
}

const MPID_Variable *MPID_Counter(int index)
{
    add_up();
    return (size_t)index < COUNT_OF(counters) ? &counters[index] : NULL;
}

/* Each line is one write, so that those of several ranks do not mix. */
#define PRINT_LINE(format, ...) \
    fprintf(stderr, "sluice: rank %d: " format "\n", MPIR_Process.rank, __VA_ARGS__)

static void print_traffic(route via, const char *protocol, traffic sent)
{
    const char *const routes[ROUTE_COUNT] = {"self", "shm", channel_choice.network, "local"};
    if (sent.messages > 0)
        PRINT_LINE("%s %s: %" PRIu64 " messages, %" PRIu64 " bytes", routes[via], protocol,
                   sent.messages, sent.bytes);
}

static void print_gpu(void)
{
    const struct gpu_statistics *gpu = &gpu_stats;
    if (gpu->bytes_to_host + gpu->bytes_from_host > 0)
        PRINT_LINE("gpu staged: %" PRIu64 " bytes to the host, %" PRIu64 " bytes from it",
                   gpu->bytes_to_host, gpu->bytes_from_host);
    if (gpu->bytes_packed + gpu->mappings_made + gpu->mappings_failed > 0)
        PRINT_LINE("gpu ipc: %" PRIu64 " bytes read, %" PRIu64 " bytes packed, %" PRIu64
                   " mappings made, %" PRIu64 " failed",
                   gpu->bytes_by_ipc, gpu->bytes_packed, gpu->mappings_made, gpu->mappings_failed);
    if (gpu->packing_kernels + gpu->bytes_reduced > 0)
        PRINT_LINE("gpu kernels: %" PRIu64 " for packing, %" PRIu64 " bytes reduced",
                   gpu->packing_kernels, gpu->bytes_reduced);
}

void stats_report(void)
{
    static const char *const ways[WAY_COUNT] = {"eager",  "pipelined", "kernel",
                                                "mapped", "rdma",      "gpu"};
    if (!settings.stats)
        return;
    const statistics *stats = add_up();
    for (route via = 0; via < ROUTE_COUNT; via++) {
        print_traffic(via, "eager", stats->eager[via]);
        print_traffic(via, "rendezvous", stats->rendezvous[via]);
    }
    for (way each = 0; each < WAY_COUNT; each++)
        if (stats->rendezvous_by_way[each] > 0)
            PRINT_LINE("way %s: %" PRIu64 " messages", ways[each], stats->rendezvous_by_way[each]);
    if (stats->bytes_pulled > 0 || stats->bytes_mapped > 0)
        PRINT_LINE("copied once: %" PRIu64 " bytes pulled, %" PRIu64 " bytes mapped",
                   stats->bytes_pulled, stats->bytes_mapped);
    if (stats->bytes_pushed > 0)
        PRINT_LINE("copied once: %" PRIu64 " bytes pushed", stats->bytes_pushed);
    if (stats->bytes_read_by_rdma > 0)
        PRINT_LINE("read by RDMA: %" PRIu64 " bytes", stats->bytes_read_by_rdma);
    print_gpu();
    PRINT_LINE("registrations: %" PRIu64 " made, %" PRIu64 " reused, %" PRIu64 " failed",
               stats->registrations_made, stats->registrations_reused, stats->registrations_failed);
    PRINT_LINE("sleeps: %" PRIu64, stats->sleeps);
    if (device.endpoint_count > 1)
        PRINT_LINE("endpoints: %d", device.endpoint_count);
}
