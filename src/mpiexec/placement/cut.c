/* hwloc_distrib also cuts along the topology, but unequally: of 3 ranks on two packages, one gets
 * twice as much as the others. */
#include "mpiexec/placement/cut.h"

#include <limits.h>
#include <stdlib.h>

typedef struct core {
    hwloc_cpuset_t cpus; /* those of it that are to be shared out */
    int seam;            /* the depth of the object that it has in common with the core before */
    int ranks;
} core;

/* A run of cores, and the shares that are to be made of it. */
typedef struct stretch {
    core *cores;
    int core_count;
    hwloc_cpuset_t *shares;
    int share_count;
} stretch;

/* ---- Enough cores ---- */

/* How many shares of `least` or `least` + 1 cores the first `left` cores can make, so that the rest
 * can make the others; or 0. */
static int shares_to_the_left(const stretch *s, int left, int least)
{
    const int right = s->core_count - left;
    const int fewest = (int)size_max((left + least) / (least + 1),
                                     s->share_count - size_min(right / least, s->share_count));
    const int most = (int)size_min(left / least, s->share_count - (right + least) / (least + 1));
    const int even = (s->share_count * left + s->core_count / 2) / s->core_count;
    return fewest > most ? 0 : (int)size_min(size_max(even, fewest), most);
}

/* Cuts at the widest seam that leaves both sides equal shares, as near the middle as it can. */
static void cut_stretch(stretch s, int least)
{
    if (s.share_count == 1) {
        for (int i = 0; i < s.core_count; i++)
            hwloc_bitmap_or(s.shares[0], s.shares[0], s.cores[i].cpus);
        return;
    }
    int best = 0, best_seam = INT_MAX;
    for (int left = 1; left < s.core_count; left++) {
        const int seam = s.cores[left].seam;
        const bool is_nearer = abs(2 * left - s.core_count) <= abs(2 * best - s.core_count);
        if ((seam < best_seam || (seam == best_seam && is_nearer)) &&
            shares_to_the_left(&s, left, least) > 0) {
            best = left;
            best_seam = seam;
        }
    }
    const int shares = shares_to_the_left(&s, best, least);
    cut_stretch((stretch){s.cores, best, s.shares, shares}, least);
    cut_stretch(
        (stretch){s.cores + best, s.core_count - best, s.shares + shares, s.share_count - shares},
        least);
}

/* ---- More ranks than cores ---- */

/* Each round gives one more rank to the cores that have a thread for it; the last, to some of them
 * at even distances. */
static void count_ranks(const stretch *s)
{
    for (int round = 0, left = s->share_count; left > 0; round++) {
        int able = 0;
        for (int i = 0; i < s->core_count; i++)
            able += hwloc_bitmap_weight(s->cores[i].cpus) > round;
        const int given = left < able ? left : able;
        for (int i = 0, met = 0; i < s->core_count; i++)
            if (hwloc_bitmap_weight(s->cores[i].cpus) > round)
                s->cores[i].ranks += met++ * given % able < given;
        left -= given;
    }
}

static void divide_cores(const stretch *s)
{
    count_ranks(s);
    hwloc_cpuset_t *first = s->shares;
    for (const core *each = s->cores; each < s->cores + s->core_count; first += each++->ranks) {
        const int threads = hwloc_bitmap_weight(each->cpus);
        for (int i = 0, cpu = -1; (cpu = hwloc_bitmap_next(each->cpus, cpu)) >= 0; i++)
            hwloc_bitmap_set(first[i * each->ranks / threads], (unsigned)cpu);
    }
}

hwloc_cpuset_t *cut_shares(hwloc_const_cpuset_t cpus, int count)
{
    stretch all = {.cores = allocate((size_t)machine_count(HWLOC_OBJ_CORE, cpus), sizeof(core)),
                   .shares = allocate((size_t)count, sizeof(hwloc_cpuset_t)),
                   .share_count = count};
    for (hwloc_obj_t last = NULL, next; (next = machine_next(HWLOC_OBJ_CORE, cpus, last));
         last = next) {
        core *added = &all.cores[all.core_count++];
        added->cpus = bitmap_new();
        hwloc_bitmap_and(added->cpus, next->cpuset, cpus);
        added->seam =
            last ? hwloc_get_common_ancestor_obj(machine_topology(), last, next)->depth : 0;
    }
    for (int i = 0; i < count; i++)
        all.shares[i] = bitmap_new();

    if (count > all.core_count)
        divide_cores(&all);
    else if (count > 0)
        cut_stretch(all, all.core_count / count);
    for (int i = 0; i < all.core_count; i++)
        hwloc_bitmap_free(all.cores[i].cpus);
    free(all.cores);
    return all.shares;
}
