/* -bind-to, -map-by and --rank-by, in the spellings of Hydra and Open MPI. */
#ifndef SLUICE_MPIEXEC_POLICY_H
#define SLUICE_MPIEXEC_POLICY_H

#include "mpiexec/options/text_file.h"

typedef enum level {
    LEVEL_DEFAULT,
    LEVEL_HWTHREAD,
    LEVEL_CORE,
    LEVEL_L1,
    LEVEL_L2,
    LEVEL_L3,
    LEVEL_NUMA,
    LEVEL_PACKAGE,
    LEVEL_NODE, /* to bind to it is not to bind */
} level;

/* The ways for the user to choose each rank's CPUs. */
typedef enum listing {
    LISTING_NONE,
    LISTING_USER,      /* Hydra's user:0+2,1, in `user_cpus` with the kernel's numbers */
    LISTING_RR,        /* Hydra's: one CPU after another, in the kernel's order */
    LISTING_WHOLE_SET, /* every rank has all of `cpu_set` */
    LISTING_ORDERED,   /* each has the next of `cpu_set` */
    LISTING_RANK_FILE,
} listing;

/* Starts as all zeroes. */
typedef struct placement_policy {
    level bind_to;       /* what each rank is bound to */
    level map_by;        /* what the ranks are dealt out over */
    int per_turn;        /* ranks dealt to each at a time, or 0 */
    int width;           /* cores that are set aside for a rank, or 0 */
    int bind_count;      /* how many of those it is bound to, or 0 for all */
    bool fills;          /* ranks are numbered along the machine, and not as they were dealt */
    bool counts_threads; /* `width` and Open MPI's lists count hardware threads, and not cores */
    bool forbids_oversubscribing;
    listing listed;
    char *user_cpus, *rank_file;
    char *cpu_set; /* the cores that the job keeps to, or NULL */

    /* What policy_settle makes some of the above from, since options come in any order. */
    struct {
        int pe, cpus_per_proc, stride;
        bool by_slot, binds_to_map, by_span;
        level rank_by;
        listing listed_by_binding; /* which the next -bind-to undoes */
    } said;
} placement_policy;

/* These die of bad input. A later option replaces an earlier one of its kind. */
void policy_parse_binding(placement_policy *policy, const char *text, origin where);
void policy_parse_mapping(placement_policy *policy, const char *text, origin where);
void policy_parse_ranking(placement_policy *policy, const char *text, origin where);
void policy_parse_cpu_set(placement_policy *policy, const char *text, origin where);
void policy_settle(placement_policy *policy);

/* As both Hydra and PRRTE spell it. */
const char *level_name(level named);

#endif
