#include "mpi/check/race.h"

#include <stdlib.h>
#include <string.h>

#include "generated/group.h"
#include "mpi/check/note.h"
#include "mpi/coll/coll.h"
#include "mpi/rma/win.h"

enum { TAG_FENCE, TAG_COMPLETE };

/* A list's touches follow it, and then the callers that they refer to. */
typedef struct List {
    size_t touch_count, caller_count;
} List;

static char *append(char *end, const void *items, size_t count, size_t size)
{
    return count > 0 ? (char *)memcpy(end, items, count * size) + count * size : end;
}

static void send_list(const Window *window, int rank, int tag, const Touches *touches)
{
    const List list = {touches->count, touches->count > 0 ? (size_t)window->call_count : 0};
    const size_t length =
        sizeof list + list.touch_count * sizeof(Touch) + list.caller_count * sizeof(Caller);
    char *bytes = check_allocate(NULL, length, 1), *end = append(bytes, &list, 1, sizeof list);
    end = append(end, touches->each, list.touch_count, sizeof(Touch));
    append(end, window->callers, list.caller_count, sizeof(Caller));
    note_send(window->win->comm, NOTES_ON_ACCESSES, rank, tag, bytes, length);
    free(bytes);
}

/* What a target has been told. */
typedef struct Heard {
    Touches touches;
    Caller *callers;
    size_t caller_count;
} Heard;

static void take_list(Heard *heard, const List *list)
{
    const Touch *touches = (const Touch *)(list + 1);
    for (size_t i = 0; i < list->touch_count; i++) {
        Touch touch = touches[i];
        touch.caller += (int)heard->caller_count;
        touches_add(&heard->touches, touch);
    }
    heard->callers =
        check_allocate(heard->callers, heard->caller_count + list->caller_count, sizeof(Caller));
    append((char *)(heard->callers + heard->caller_count), touches + list->touch_count,
           list->caller_count, sizeof(Caller));
    heard->caller_count += list->caller_count;
}

typedef struct Search {
    MPID_Comm notes;
    int source, tag;
    MPID_Status status;
} Search;

static bool finds(void *argument)
{
    Search *search = argument;
    return MPID_Probe(search->source, search->tag, &search->notes, &search->status, NULL);
}

/* If the origin has died, the synchronization itself will say so. */
static void receive_list(Heard *heard, const Window *window, int source, int tag)
{
    Search search = {notes_of(window->win->comm, NOTES_ON_ACCESSES), source, tag, {0}};
    if (MPID_Wait_until(finds, &search, &search.notes) || search.status.error)
        return;
    List *list = check_allocate(NULL, search.status.bytes, 1);
    const MPID_Data data = MPID_Data_host(list, search.status.bytes);
    if (MPID_Recv(&data, search.status.source, tag, &search.notes, &search.status) == MPID_SUCCESS)
        take_list(heard, list);
    free(list);
}

static void check_promise(const Window *window, const Heard *heard)
{
    for (size_t i = 0; window->promised.name && i < heard->touches.count; i++) {
        const Touch *touch = &heard->touches.each[i];
        if (touch->epoch != 0 || touch->is_local || !(touch->effect & EFFECT_WRITE))
            continue;
        Report report;
        report_begin(&report, "a window is updated in spite of MPI_MODE_NOPUT");
        report_call(&report, window->promised, " with MPI_MODE_NOPUT");
        report_caller(&report, &heard->callers[touch->caller], ", which writes to it");
        report_end(&report, TOPIC_ACCESSES);
    }
}

static void judge(const Window *window, Heard *heard)
{
    check_promise(window, heard);
    touches_check(&heard->touches, heard->callers, window->win, window->win->rank);
    free(heard->touches.each);
    free(heard->callers);
}

/* The barrier that ends the caller keeps the lists of the next fence from coming among these. */
void races_check_all(Window *window)
{
    MPIR_Win *win = window->win;
    if (!notes_reach_all(win->comm))
        return;
    MPI_Count *origins = check_allocate(NULL, (size_t)win->size, sizeof *origins);
    for (int rank = 0; rank < win->size; rank++) {
        Target *target = &window->targets[rank];
        if (win->epoch == MPIR_EPOCH_FENCE) {
            touches_add_all(&target->lone, &target->fetching);
            touches_add_all(&target->lone, &target->storing);
        }
        if ((origins[rank] = target->lone.count > 0))
            send_list(window, rank, TAG_FENCE, &target->lone);
        target->lone.count = 0;
    }
    Heard heard = {0};
    if (MPIR_Coll_allreduce(origins, win->size, MPI_SUM, win->comm) == MPI_SUCCESS)
        for (MPI_Count i = 0; i < origins[win->rank]; i++)
            receive_list(&heard, window, MPID_ANY_SOURCE, TAG_FENCE);
    free(origins);
    judge(window, &heard);
}

void races_tell_target(Window *window, int rank)
{
    Touches all = {0};
    touches_add_all(&all, &window->targets[rank].fetching);
    touches_add_all(&all, &window->targets[rank].storing);
    if (notes_reach(window->win->comm, rank))
        send_list(window, rank, TAG_COMPLETE, &all);
    free(all.each);
}

void races_check_origins(Window *window, MPIR_Group *origins)
{
    MPIR_Comm *comm = window->win->comm;
    Heard heard = {0};
    for (int member = 0, rank; member < origins->size; member++)
        if (MPIR_Group_translate_ranks(origins, 1, &member, comm->group, &rank) == MPI_SUCCESS &&
            notes_reach(comm, rank))
            receive_list(&heard, window, rank, TAG_COMPLETE);
    judge(window, &heard);
}
