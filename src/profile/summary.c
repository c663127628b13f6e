#include "profile/summary.h"

#include <stdlib.h>
#include <string.h>

#include "util/hash.h"
#include "util/visible.h"

enum { NO_SITE = -1 };

static char *visible_text(const char *text)
{
    char *copy = malloc(VISIBLE_GROWTH * (strlen(text) + 1));
    if (copy)
        visible_copy(copy, text);
    return copy;
}

/* A compiler may make several calls of one line, which all come to one site. */
static int site_of(job_summary *job, const char *call, const char *line)
{
    const uint64_t key = hash_string(hash_string(HASH_START, call), line);
    for (int i = 0; i < job->site_count; i++)
        if (job->sites[i].key == key)
            return i;
    site_total made = {visible_text(call), visible_text(line), key, .last_rank = -1};
    if (job->site_count < SUMMARY_SITES && made.call && made.line) {
        job->sites[job->site_count] = made;
        return job->site_count++;
    }
    free(made.call);
    free(made.line);
    return 0;
}

job_summary *summary_new(int size)
{
    job_summary *job = calloc(1, sizeof *job + (size_t)size * sizeof *job->ranks);
    if (!job)
        return NULL;
    job->size = size;
    site_of(job, SHEET_OTHER_CALL, SHEET_OTHER_PLACE);
    if (job->site_count == 1)
        return job;
    free(job);
    return NULL;
}

void summary_free(job_summary *job)
{
    for (int i = 0; i < job->site_count; i++) {
        free(job->sites[i].call);
        free(job->sites[i].line);
    }
    free(job);
}

/* ---- From rows to sites ---- */

/* Where the table keeps the row's site, which is NO_SITE at first; or NULL if it is too full. */
static int *slot_for(job_summary *job, const sheet_row *row)
{
    const uint64_t key = hash_string(hash_string(HASH_START, row->call), row->place) | 1;
    size_t at = key / 2 % SUMMARY_PLACES;
    while (job->places[at].key != 0 && job->places[at].key != key)
        at = (at + 1) % SUMMARY_PLACES;
    if (job->places[at].key == 0) {
        if (job->place_count == SUMMARY_PLACES / 2)
            return NULL;
        job->place_count++;
        job->places[at].key = key;
        job->places[at].site = NO_SITE;
    }
    return &job->places[at].site;
}

static void find_sites(job_summary *job, const profile_sheet *sheet, int sites[SHEET_ROWS])
{
    int *slots[SHEET_ROWS] = {0};
    const char *places[SHEET_ROWS] = {0};
    char *lines[SHEET_ROWS];
    uint32_t new_rows[SHEET_ROWS], new_count = 0;
    for (uint32_t i = 0; i < sheet->row_count; i++)
        if ((slots[i] = slot_for(job, &sheet->rows[i])) && *slots[i] == NO_SITE) {
            places[new_count] = sheet->rows[i].place;
            new_rows[new_count++] = i;
        }
    source_describe_all(places, new_count, lines);
    for (uint32_t i = 0; i < new_count; i++) {
        const sheet_row *row = &sheet->rows[new_rows[i]];
        *slots[new_rows[i]] = site_of(job, row->call, lines[i] ? lines[i] : row->place);
        free(lines[i]);
    }
    for (uint32_t i = 0; i < SHEET_ROWS; i++)
        sites[i] = slots[i] ? *slots[i] : 0;
}

/* ---- Adding ---- */

static void add_row(job_summary *job, int rank, const sheet_row *row, site_total *site)
{
    site->calls += row->calls;
    site->bytes += row->bytes;
    site->ns += row->ns;
    site->waited_ns += row->waited_ns;
    site->ranks += site->last_rank != rank;
    site->last_rank = rank;
    job->ranks[rank].ns += row->ns;
    job->ranks[rank].waited_ns += row->waited_ns;
}

static int longest_first(const void *a, const void *b)
{
    const uint64_t first = ((const sheet_wait *)a)->ns, second = ((const sheet_wait *)b)->ns;
    return (first < second) - (first > second);
}

static void keep_longest_waits(const job_summary *job, rank_total *total,
                               const profile_sheet *sheet, const int sites[SHEET_ROWS])
{
    sheet_wait waits[SHEET_WAITS];
    size_t count = 0;
    for (const sheet_wait *each = sheet->waits; each < sheet->waits + SHEET_WAITS; each++)
        if (each->ns > 0 && (unsigned)each->row < SHEET_ROWS && each->whom < job->size &&
            each->whom > whom_lock_of(job->size))
            waits[count++] = (sheet_wait){each->ns, sites[each->row], each->whom};
    qsort(waits, count, sizeof *waits, longest_first);
    total->wait_count = (int)size_min(count, SUMMARY_WAITS);
    memcpy(total->waits, waits, (size_t)total->wait_count * sizeof *waits);
}

void summary_add(job_summary *job, int rank, const profile_sheet *sheet, int sites[SHEET_ROWS])
{
    rank_total *total = &job->ranks[rank];
    *total = (rank_total){.is_known = true, .elapsed_ns = sheet->elapsed_ns};
    find_sites(job, sheet, sites);
    for (uint32_t i = 0; i < sheet->row_count; i++)
        add_row(job, rank, &sheet->rows[i], &job->sites[sites[i]]);
    keep_longest_waits(job, total, sheet, sites);
    job->known++;
    job->elapsed_ns += total->elapsed_ns;
    job->ns += total->ns;
    job->waited_ns += total->waited_ns;
}
