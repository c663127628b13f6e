#include "mpiexec/placement/gpus.h"

#include "mpiexec/options/options.h"
#include "mpiexec/resources/visibility.h"

static void add_gpus_of(const job *holder, hwloc_bitmap_t taken)
{
    for (const rank *each = holder->ranks; each < holder->ranks + holder->size; each++)
        if (each->pid > 0 && each->devices)
            hwloc_bitmap_or(taken, taken, each->devices);
}

/* The devices that a rank may not have, though no other rank has them. */
static hwloc_bitmap_t barred_for(const rank *member)
{
    hwloc_bitmap_t barred = member->lease ? bitmap_new() : blocks_devices();
    if (member->lease)
        hwloc_bitmap_not(barred, member->lease->held.devices);
    visibility_add_hidden(member->app, barred);
    return barred;
}

/* A rank keeps all the network cards of its block. Returns how many GPUs it got. */
static int give_gpus(rank *member, hwloc_bitmap_t taken)
{
    hwloc_bitmap_t barred = barred_for(member);
    int given = 0;
    for (unsigned i = 0; i < devices_all()->count; i++) {
        const bool is_gpu = devices_all()->items[i].family != FAMILY_NETWORK;
        if (is_gpu)
            hwloc_bitmap_clr(member->devices, i);
        if (is_gpu && given < options.gpus_per_rank && !hwloc_bitmap_isset(barred, i) &&
            !hwloc_bitmap_isset(taken, i)) {
            hwloc_bitmap_set(member->devices, i);
            hwloc_bitmap_set(taken, i);
            given++;
        }
    }
    hwloc_bitmap_free(barred);
    return given;
}

int gpus_deal(job *placed)
{
    hwloc_bitmap_t taken = bitmap_new();
    for (const job *each = jobs; each; each = each->next)
        add_gpus_of(each, taken);
    int status = PMI_OK;
    for (int i = 0, given; i < placed->size && status == PMI_OK; i++) {
        rank *member = &placed->ranks[i];
        if (!member->devices)
            member->devices = bitmap_new();
        if ((given = give_gpus(member, taken)) < options.gpus_per_rank)
            status = refuse(PMI_ERR_OUT_OF_RESOURCE,
                            "--gpus-per-proc %d leaves only %d for rank %d%s; without the option, "
                            "ranks share GPUs",
                            options.gpus_per_rank, given, i, member->lease ? " in its block" : "");
    }
    hwloc_bitmap_free(taken);
    return status;
}

static bool is_near(const rank *member, hwloc_const_cpuset_t cpus)
{
    const int first = hwloc_bitmap_first(member->devices);
    return first >= 0 && hwloc_bitmap_intersects(devices_all()->items[first].near, cpus);
}

void gpus_draw_cpus_near(job *placed)
{
    rank *const end = placed->ranks + placed->size;
    for (rank *far = placed->ranks; far < end; far++) {
        for (rank *other = placed->ranks; other < end && far->cpus && !is_near(far, far->cpus);
             other++) {
            if (other->app == far->app && other->cpus && is_near(far, other->cpus) &&
                !is_near(other, other->cpus)) {
                hwloc_cpuset_t swapped = far->cpus;
                far->cpus = other->cpus;
                other->cpus = swapped;
            }
        }
    }
}
