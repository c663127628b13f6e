#include "profile/report.h"

#include <stdlib.h>
#include <string.h>

#include "profile/screen.h"
#include "util/visible.h"

void job_report_begin(job_report *report, int ranks)
{
    *report = (job_report){.summary = summary_new(ranks), .wants_profile = true};
}

static void take_wishes(job_report *report, const profile_sheet *sheet)
{
    report->wants_profile = sheet->wants_profile;
    memcpy(report->trace_path, sheet->trace_path, sizeof report->trace_path - 1);
    if (report->trace_path[0])
        report->trace = trace_open(report->trace_path);
}

static void mend(profile_sheet *sheet, size_t most_events)
{
    sheet->row_count = (uint32_t)size_min(sheet->row_count, SHEET_ROWS);
    sheet->event_count = (uint32_t)size_min(sheet->event_count, most_events);
    for (sheet_row *row = sheet->rows; row < sheet->rows + sheet->row_count; row++)
        row->call[sizeof row->call - 1] = row->place[sizeof row->place - 1] = '\0';
}

void job_report_add(job_report *report, int rank, profile_sheet *sheet, size_t most_events,
                    int64_t ahead)
{
    if (!report->summary || sheet->began_at == 0)
        return;
    int sites[SHEET_ROWS];
    mend(sheet, most_events);
    if (report->summary->known == 0)
        take_wishes(report, sheet);
    summary_add(report->summary, rank, sheet, sites);
    if (report->trace_path[0])
        trace_add(&report->trace, report->summary, rank, sheet, sites, ahead);
}

static void tell_of_trace(FILE *out, const job_report *report, const char *speaker)
{
    char shown[VISIBLE_GROWTH * PATH_MAX];
    visible_copy(shown, report->trace_path);
    if (report->trace.error)
        fprintf(out, "%s: cannot write the trace to %s: %s\n", speaker, shown,
                strerror(report->trace.error));
    else if (report->trace.cut_ranks > 0)
        fprintf(out, "%s: the trace in %s ends early on %d of the ranks; see SLUICE_TRACE_SIZE\n",
                speaker, shown, report->trace.cut_ranks);
}

bool job_report_end(job_report *report, const char *speaker)
{
    if (!report->summary) {
        fprintf(stderr, "%s: out of memory for the profile\n", speaker);
        return false;
    }
    /* In one write, so that no rank's output comes in between. */
    char *text = NULL;
    size_t length;
    FILE *memory = open_memstream(&text, &length), *out = memory ? memory : stderr;
    if (report->trace_path[0]) {
        trace_close(&report->trace);
        tell_of_trace(out, report, speaker);
    }
    if (report->wants_profile)
        screen_print(out, report->summary, speaker);
    if (memory && fclose(memory) == 0)
        fputs(text, stderr);
    fflush(stderr);
    free(text);
    summary_free(report->summary);
    return report->trace.error == 0;
}
