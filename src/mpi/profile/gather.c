#include "mpi/profile/gather.h"

#include <stdlib.h>

#include "include/mpid.h"
#include "profile/report.h"

/* The third context of the world's run is the library's own, and nothing else there has this tag.
 */
enum { CONTEXT_IN_RUN = 2, TAG = -1000 };
/* The first answer may have to wake the rank and to connect. */
enum { CLOCK_QUESTIONS = 5 };

static int send_to(MPID_Comm *job, int rank, const void *bytes, size_t size)
{
    const MPID_Data data = MPID_Data_host(bytes, size);
    return MPID_Send(&data, rank, TAG, job);
}

static int receive_from(MPID_Comm *job, int rank, void *bytes, size_t room)
{
    const MPID_Data data = MPID_Data_host(bytes, room);
    return MPID_Recv(&data, rank, TAG, job, &(MPID_Status){0});
}

static int answer(MPID_Comm *job, const profile_sheet *own)
{
    for (bool asks_time = true; asks_time;) {
        TRY(receive_from(job, 0, &asks_time, sizeof asks_time));
        if (asks_time)
            TRY(send_to(job, 0, &(uint64_t){clock_now_ns()}, sizeof(uint64_t)));
    }
    const size_t rows = own->row_count * sizeof *own->rows;
    TRY(send_to(job, 0, own, offsetof(profile_sheet, rows) + rows));
    return send_to(job, 0, own->events, own->event_count * sizeof *own->events);
}

/* The rank is taken to have read its clock in the middle of the quickest round trip. */
static int compare_clocks(MPID_Comm *job, int rank, int64_t *ahead)
{
    uint64_t quickest = UINT64_MAX, theirs;
    for (int i = 0; i < CLOCK_QUESTIONS; i++) {
        const uint64_t asked = clock_now_ns();
        TRY(send_to(job, rank, &(bool){true}, sizeof(bool)));
        TRY(receive_from(job, rank, &theirs, sizeof theirs));
        const uint64_t trip = clock_now_ns() - asked;
        if (trip < quickest) {
            quickest = trip;
            *ahead = (int64_t)(theirs - (asked + trip / 2));
        }
    }
    /* Clocks that may be the same, as on one machine, are better left alone. */
    if ((uint64_t)llabs(*ahead) <= quickest / 2)
        *ahead = 0;
    return MPID_SUCCESS;
}

/* Reads the rank's sheet over rank 0's own. */
static int fetch(MPID_Comm *job, int rank, profile_sheet *sheet, size_t most_events, int64_t *ahead)
{
    if (most_events > 0 && MPID_Peer_node(rank) != MPID_Peer_node(0))
        TRY(compare_clocks(job, rank, ahead));
    TRY(send_to(job, rank, &(bool){false}, sizeof(bool)));
    const int error = receive_from(job, rank, sheet, sizeof *sheet);
    return error ? error
                 : receive_from(job, rank, sheet->events, most_events * sizeof *sheet->events);
}

static void ask_all(MPID_Comm *job, profile_sheet *own)
{
    const size_t most_events = sheet_most_events(own->trace_bytes);
    job_report report;
    job_report_begin(&report, MPIR_Process.size);
    for (int rank = 0; rank < MPIR_Process.size; rank++) {
        int64_t ahead = 0;
        if (rank == 0 || fetch(job, rank, own, most_events, &ahead) == MPID_SUCCESS)
            job_report_add(&report, rank, own, most_events, ahead);
    }
    job_report_end(&report, MPIR_Process.spawned ? "sluice, spawned job" : "sluice");
}

void gather_and_report(profile_sheet *own)
{
    int *peers = calloc((size_t)MPIR_Process.size, sizeof *peers);
    if (!peers)
        return;
    for (int rank = 0; rank < MPIR_Process.size; rank++)
        peers[rank] = rank;
    MPID_Comm job;
    MPID_Comm_init(&job, MPIR_Process.world_context + CONTEXT_IN_RUN, MPIR_Process.rank,
                   MPIR_Process.size, peers);
    if (MPIR_Process.rank == 0)
        ask_all(&job, own);
    else
        answer(&job, own); /* rank 0 says how many have failed to */
    MPID_Comm_destroy(&job);
    free(peers);
}
