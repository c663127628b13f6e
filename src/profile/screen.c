#include "profile/screen.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "profile/blame.h"
#include "util/phrase.h"

enum { MOST_SITES = 10, CALL_WIDTH = 18, LINE_WIDTH = 20, NOTICEABLE_PERCENT = 2 };

/* To three digits, in the first unit for which they are enough. */
static phrase scaled(double value, double step, const char *const units[])
{
    const char *const *unit = units;
    for (; value >= 999.5 && unit[1]; unit++)
        value /= step;
    const int decimals = unit == units ? 0 : (value < 99.95) + (value < 9.995);
    return phrase_of("%.*f%s", decimals, value, *unit);
}

static phrase time_of(uint64_t ns)
{
    static const char *const units[] = {" ns", " us", " ms", " s", NULL};
    return ns == 0 ? phrase_of("0") : scaled((double)ns, 1000, units);
}

static phrase bytes_of(uint64_t bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB", NULL};
    return bytes == 0 ? phrase_of("-") : scaled((double)bytes, KIB, units);
}

static phrase count_of(uint64_t count)
{
    static const char *const units[] = {"", " k", " M", " G", " T", " P", NULL};
    return count < 1000000 ? phrase_of("%u", (unsigned)count) : scaled((double)count, 1000, units);
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole == 0 ? 0 : 100.0 * (double)part / (double)whole;
}

/* "/src/halo.c:31, in exchange" becomes "halo.c:31". Of one that is too long, the end is kept. */
static phrase line_of(const site_total *site, int width)
{
    const char *start = site->line, *end = strchr(start, '\0');
    for (const char *each = start; (each = strstr(each, ", in ")); each++)
        end = each;
    const char *slash = memrchr(start, '/', (size_t)(end - start));
    start = slash ? slash + 1 : start;
    if (end - start <= width)
        return phrase_of("%.*s", (int)(end - start), start);
    for (start = end - width + 3; (*start & 0xc0) == 0x80;)
        start++; /* to the start of a character */
    return phrase_of("...%.*s", (int)(end - start), start);
}

/* ---- The ranks ---- */

static void print_load(FILE *out, phrase who, uint64_t ns, uint64_t waited_ns, uint64_t elapsed_ns)
{
    fprintf(out, "  %-22s %8s %4.0f%%  %8s %4.0f%%\n", who.text, time_of(ns).text,
            percent(ns, elapsed_ns), time_of(waited_ns).text, percent(waited_ns, elapsed_ns));
}

static void print_rank(FILE *out, const job_summary *job, const char *title, const rank_total *one)
{
    print_load(out, phrase_of("%s, rank %d", title, (int)(one - job->ranks)), one->ns,
               one->waited_ns, one->elapsed_ns);
}

static void print_ranks(FILE *out, const job_summary *job)
{
    const rank_total *least = NULL, *most = NULL;
    for (const rank_total *each = job->ranks; each < job->ranks + job->size; each++) {
        least = each->is_known && (!least || each->ns < least->ns) ? each : least;
        most = each->is_known && (!most || each->ns > most->ns) ? each : most;
    }
    if (!least || !most)
        return;
    const uint64_t known = (uint64_t)job->known;
    fprintf(out, "  %-22s %8s %5s  %8s\n", "", "in MPI", "", "waiting");
    print_rank(out, job, "least", least);
    print_load(out, phrase_of("mean"), job->ns / known, job->waited_ns / known,
               job->elapsed_ns / known);
    print_rank(out, job, "most", most);
}

/* ---- The sites ---- */

static phrase awaited_at(const job_summary *job, const job_blame *blame, int site)
{
    uint64_t ns;
    const int whom = blame_at_site(job, blame, site, &ns);
    if (ns == 0)
        return phrase_of("-");
    if (whom == WHOM_UNKNOWN)
        return phrase_of("any rank");
    return phrase_of("%s %d (%.0f%%)", whom >= 0 ? "rank" : "lock",
                     whom >= 0 ? whom : whom_lock_of(whom),
                     percent(ns, job->sites[site].waited_ns));
}

/* The site that took longest after `previous`, which is NULL at first; or NULL. */
static const site_total *next_site(const job_summary *job, const site_total *previous)
{
    const site_total *next = NULL;
    for (const site_total *each = job->sites; each < job->sites + job->site_count; each++) {
        const bool is_after =
            !previous || each->ns < previous->ns || (each->ns == previous->ns && each > previous);
        if (each->ranks > 0 && is_after && (!next || each->ns > next->ns))
            next = each;
    }
    return next;
}

static void print_sites(FILE *out, const job_summary *job, const job_blame *blame)
{
    static const char format[] = "  %-*s %-*s %5s %6s %9s %7s %7s  %s\n";
    const uint64_t known = (uint64_t)job->known;
    fprintf(out, format, CALL_WIDTH, "call", LINE_WIDTH, "at", "ranks", "calls", "bytes", "time",
            "waiting", "for");
    const site_total *site = NULL;
    for (int shown = 0; shown < MOST_SITES && (site = next_site(job, site)); shown++) {
        /* A long name takes its room from the line. */
        const int width = LINE_WIDTH - (int)(size_max(strlen(site->call), CALL_WIDTH) - CALL_WIDTH);
        fprintf(out, format, CALL_WIDTH, site->call, width > 0 ? width : 0,
                line_of(site, width > 12 ? width : 12).text, count_of((uint64_t)site->ranks).text,
                count_of(site->calls).text, bytes_of(site->bytes).text,
                time_of(site->ns / known).text, time_of(site->waited_ns / known).text,
                awaited_at(job, blame, (int)(site - job->sites)).text);
    }
}

/* ---- The conclusion ---- */

static const site_total *site_of_most_waiting(const job_summary *job)
{
    const site_total *most = job->sites;
    for (const site_total *each = job->sites; each < job->sites + job->site_count; each++)
        most = each->waited_ns > most->waited_ns ? each : most;
    return most;
}

static void print_conclusion(FILE *out, const job_summary *job, const job_blame *blame)
{
    const double waiting = percent(job->waited_ns, job->elapsed_ns);
    const site_total *site =
        blame->late >= 0 ? &job->sites[blame->site] : site_of_most_waiting(job);
    if (waiting < NOTICEABLE_PERCENT) {
        fprintf(out, "  No rank held up the others: waiting took %.1f%% of the time.\n", waiting);
        return;
    }
    if (blame->late < 0)
        fprintf(out, "  Waiting took %.0f%% of the time, but no single rank was the cause.\n",
                waiting);
    else if (blame->waiters == 1)
        fprintf(out, "  Rank %d was late, and one rank waited %s for it.\n", blame->late,
                time_of(blame->ns).text);
    else
        fprintf(out, "  Rank %d was late, and %d ranks waited %s each for it, on average.\n",
                blame->late, blame->waiters, time_of(blame->ns / (uint64_t)blame->waiters).text);
    fprintf(out, "  The most waiting was in %s at %s.\n", site->call, line_of(site, 32).text);
}

void screen_print(FILE *out, const job_summary *job, const char *speaker)
{
    if (job->known == 0) {
        fprintf(out, "%s: nothing to report, since no rank has started MPI with Sluice\n", speaker);
        return;
    }
    const phrase ranks = job->known < job->size
                             ? phrase_of("%d of the %d ranks", job->known, job->size)
                             : phrase_of("%d rank%s", job->size, job->size > 1 ? "s" : "");
    fprintf(out, "%s: profile of %s over %s\n", speaker, ranks.text,
            time_of(job->elapsed_ns / (uint64_t)job->known).text);
    job_blame blame = blame_find(job);
    print_ranks(out, job);
    fputs("\n", out);
    print_sites(out, job, &blame);
    fputs("\n", out);
    print_conclusion(out, job, &blame);
    free(blame.due);
}
