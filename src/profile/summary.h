/* The sheets of a job, added up. It keeps about 1 KiB for each rank. */
#ifndef SLUICE_PROFILE_SUMMARY_H
#define SLUICE_PROFILE_SUMMARY_H

#include "wire/profile_sheet.h"

enum { SUMMARY_SITES = 4096, SUMMARY_PLACES = 4 * SUMMARY_SITES, SUMMARY_WAITS = 64 };

/* One function at one source line. Site 0 takes all that find no other. */
typedef struct site_total {
    char *call, *line; /* fit to be shown; a line is such as "/src/halo.c:31, in exchange" */
    uint64_t key, calls, bytes, ns, waited_ns;
    int ranks, last_rank;
} site_total;

typedef struct rank_total {
    bool is_known;
    uint64_t elapsed_ns, ns, waited_ns;
    int wait_count;
    sheet_wait waits[SUMMARY_WAITS]; /* the longest; their `row` is a site */
} rank_total;

typedef struct job_summary {
    int size, known, site_count, place_count;
    uint64_t elapsed_ns, ns, waited_ns; /* of all ranks together */
    site_total sites[SUMMARY_SITES];
    struct {
        uint64_t key;
        int site;
    } places[SUMMARY_PLACES]; /* a hash table, which spares us running addr2line for each rank */
    rank_total ranks[];
} job_summary;

/* NULL without memory. */
job_summary *summary_new(int size);
/* Sets `sites` to the site of each of the sheet's rows. */
void summary_add(job_summary *job, int rank, const profile_sheet *sheet, int sites[SHEET_ROWS]);
void summary_free(job_summary *job);

#endif
