/* The report on 10,000 made-up ranks fits one screen, and its trace and memory stay in bounds. */
// test: abis=mpich sources=profile/blame.c,profile/report.c,profile/screen.c,profile/summary.c,profile/trace.c,wire/source.c,util/visible.c
#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/report.h"
#undef COUNT_OF
#include "support/check.h"

enum { RANKS = 10000, ROWS = 12, LATE = 7777, TRACE_SHARE = 1000, EVENTS = 10 };
static const uint64_t SECOND = 1000000000;

static void add_wait(profile_sheet *sheet, int slot, int row, int whom, uint64_t ns)
{
    sheet->waits[slot] = (sheet_wait){ns, row, whom};
    sheet->rows[row].ns += ns;
    sheet->rows[row].waited_ns += ns;
}

/* A reduction up a binary tree, and its result down again. Ranks above the late one wait for the
 * child that leads to it, and all others for their parent. */
static int awaited_in_tree(int rank)
{
    for (int child = LATE; child > 0; child = (child - 1) / 2)
        if ((child - 1) / 2 == rank)
            return child;
    return (rank - 1) / 2;
}

static void make_up(profile_sheet *sheet, int rank, bool has_late_rank, uint64_t *seed)
{
    memset(sheet, 0, offsetof(profile_sheet, rows) + ROWS * sizeof(sheet_row));
    *sheet->trace_path = 't';
    sheet->began_at = sheet->elapsed_ns = 100 * SECOND;
    sheet->wants_profile = true;
    sheet->trace_bytes = TRACE_SHARE;
    sheet->row_count = ROWS;
    sheet->event_count = has_late_rank ? EVENTS : 0;
    for (int i = 0; i < ROWS; i++) {
        sheet_row *row = &sheet->rows[i];
        *row = (sheet_row){
            .calls = 123456789, .bytes = 999999999999, .ns = (1 + (i == ROWS - 1)) * SECOND};
        sprintf(row->call, "%s", i == 0 ? "MPI_Allreduce" : "MPI_Neighbor_alltoallw_init_c");
        /* The last row is different on every rank, and so overflows the summary. */
        sprintf(row->place, "/src/a_rather_long_name_for_a_file.py:%d, in f",
                i + 1 < ROWS ? i : 100 + rank);
    }
    for (int i = 0; i < EVENTS; i++)
        sheet->events[i] = (sheet_event){.at = 101 * SECOND, .end = 102 * SECOND};
    for (int i = 1; i < 100; i++)
        add_wait(sheet, i, 1 + i % 3, random_below(seed, RANKS), SECOND / 30);
    if (has_late_rank && rank != LATE)
        add_wait(sheet, 0, 0, awaited_in_tree(rank), 40 * SECOND);
}

/* Returns what it prints. */
static const char *report_on(bool has_late_rank)
{
    static char text[8192];
    profile_sheet *sheet = allocate(sheet_size(TRACE_SHARE));
    uint64_t seed = 1;
    FILE *const errors = stderr;
    job_report report;
    job_report_begin(&report, RANKS);
    for (int rank = 0; rank < RANKS; rank++) {
        make_up(sheet, rank, has_late_rank, &seed);
        job_report_add(&report, rank, sheet, EVENTS, 0);
    }
    CHECK(mallinfo2().uordblks + mallinfo2().hblkhd < (size_t)20 * MIB);
    stderr = fmemopen(text, sizeof text, "w");
    const bool has_succeeded = job_report_end(&report, "test");
    fclose(stderr);
    stderr = errors;
    CHECK(has_succeeded);
    free(sheet);
    fputs(text, stdout);
    return text;
}

static void check_one_screen(const char *text)
{
    int lines = 0;
    for (; *text; text += strcspn(text, "\n") + 1, lines++)
        CHECK(strcspn(text, "\n") <= 100);
    CHECK(lines <= 24);
}

int main(void)
{
    const char *text = report_on(true);
    check_one_screen(text);
    CHECK(strstr(text, "profile of 10000 ranks over 100 s") && strstr(text, "least, rank 7777"));
    CHECK(strstr(text, "Rank 7777 was late, and 9999 ranks waited 4"));
    CHECK(strstr(text, "in MPI_Allreduce at ...") && strstr(text, "_file.py:0.\n"));
    CHECK(strstr(text, "rank 7777 (100%)") && strstr(text, "other calls"));
    struct stat trace;
    CHECK(stat("t", &trace) == 0 && trace.st_size <= RANKS * TRACE_SHARE);
    CHECK(trace.st_size > RANKS * TRACE_SHARE / 2);

    text = report_on(false);
    check_one_screen(text);
    CHECK(strstr(text, "no single rank was the cause"));
    return 0;
}
