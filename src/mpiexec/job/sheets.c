#include "mpiexec/job/sheets.h"

#include <sys/mman.h>
#include <unistd.h>

#include "mpiexec/options/options.h"
#include "profile/report.h"
#include "util/limit.h"

static int memory = -1, rank_count;
static size_t spacing;
static uint64_t ended_at;

void sheets_prepare(const job *first)
{
    rank_count = first->size;
    spacing = sheet_spacing(rank_count);
    const size_t size = spacing * (size_t)rank_count;
    if (!options.keeps_sheets || !limit_allows_file(size))
        return;
    memory = memfd_create(SHEETS_NAME, MFD_CLOEXEC);
    if (memory >= 0 && ftruncate(memory, (off_t)size) != 0) {
        close(memory);
        memory = -1;
    }
}

/* A path gets through wrappers that close descriptors. */
void sheets_add_variable(const rank *starting, strings *variables)
{
    if (memory >= 0 && starting->job->number == 0)
        strings_add(variables, SHEETS_VARIABLE "=/proc/%d/fd/%d", getpid(), memory);
}

void sheets_stop_clock(void)
{
    ended_at = clock_now_ns();
}

static void add_sheet(job_report *report, int number)
{
    const off_t offset = (off_t)(spacing * (size_t)number);
    profile_sheet *sheet = mmap(NULL, spacing, PROT_READ | PROT_WRITE, MAP_PRIVATE, memory, offset);
    if (sheet == MAP_FAILED)
        return;
    if (sheet->on_since != 0 && sheet->on_since < ended_at)
        sheet->elapsed_ns += ended_at - sheet->on_since;
    job_report_add(report, number, sheet, (spacing - sizeof *sheet) / sizeof *sheet->events, 0);
    munmap(sheet, spacing);
}

bool sheets_report(void)
{
    if (memory < 0)
        return true;
    job_report report;
    job_report_begin(&report, rank_count);
    for (int number = 0; number < rank_count; number++)
        add_sheet(&report, number);
    return job_report_end(&report, "mpiexec");
}
