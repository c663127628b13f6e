#include "mpi/rma/lockers.h"

#include "mpi/rma/transfer.h"
#include "util/list.h"

/* To learn of the origin's death, the server posts a receive from it that no message matches: its
 * "watch", which fails at a death and is cancelled at an unlock. The locker is stored in it. */
typedef struct MPIR_Locker {
    MPID_Link of_kind, waiting;
    MPIR_Lockers *lockers;
    MPIR_Ticket ticket;
    MPIR_Transfer *grant; /* NULL once it is sent */
} Locker;

static const MPID_Data NOTHING = {0};

static MPIR_Transfer *watch_of(Locker *locker)
{
    return CONTAINER_OF(locker, MPIR_Transfer, bytes);
}

static void hook_if_needed(MPIR_Lockers *lockers)
{
    const bool is_needed = !list_is_empty(&lockers->waiting);
    if (is_needed && !lockers->is_hooked)
        MPID_Hook_add_parallel(&lockers->hook, &lockers->win->comm->device);
    else if (!is_needed && lockers->is_hooked)
        MPID_Hook_remove(&lockers->hook);
    lockers->is_hooked = is_needed;
}

static bool grant_locks(MPID_Hook *hook)
{
    MPIR_Lockers *lockers = CONTAINER_OF(hook, MPIR_Lockers, hook);
    bool has_granted = false;
    LIST_FOR_EACH (link, &lockers->waiting) {
        Locker *locker = CONTAINER_OF(link, Locker, waiting);
        if (!MPIR_Win_grants(lockers->win, lockers->win->rank, locker->ticket))
            break;
        list_remove(link);
        MPIR_Transfer_send(locker->grant, &NOTHING, MPIR_TAG_GRANT);
        locker->grant = NULL;
        has_granted = true;
    }
    hook_if_needed(lockers);
    return has_granted;
}

/* A ticket that must wait for some shared locker must also wait for the oldest shared one, and
 * likewise for exclusive ones. So the server needs only two slots, for those two tickets. */
static void publish_oldest(MPIR_Lockers *lockers, bool is_exclusive)
{
    MPID_Link *list = &lockers->by_kind[is_exclusive];
    MPIR_Slot *slot = MPIR_Win_server_slot(lockers->win, lockers->win->rank, is_exclusive);
    if (list_is_empty(list))
        MPIR_Slot_clear(slot);
    else
        MPIR_Slot_publish(slot, CONTAINER_OF(list->next, Locker, of_kind)->ticket);
}

static void remove_locker(Locker *locker)
{
    MPIR_Lockers *lockers = locker->lockers;
    lockers->win->targets[watch_of(locker)->rank].locker = NULL;
    list_remove(&locker->of_kind);
    if (locker->grant)
        list_remove(&locker->waiting);
    MPIR_Transfer_free(locker->grant);
    publish_oldest(lockers, locker->ticket.is_exclusive);
    MPID_Wake(&lockers->win->comm->device, MPID_ANY_SOURCE);
    grant_locks(&lockers->hook);
}

/* A watch that still belongs to the origin's locker was not cancelled, so the origin has died. */
static void end_watch(MPIR_Transfer *watch)
{
    MPIR_Target *origin = &watch->win->targets[watch->rank];
    if (origin->locker == (Locker *)watch->bytes) {
        origin->has_died_locking = true;
        MPIR_Locks_break_counters(MPIR_Win_self(watch->win)->locks);
        remove_locker(origin->locker);
    }
    MPIR_Transfer_free(watch);
}

void MPIR_Lockers_init(MPIR_Lockers *lockers, MPIR_Win *win)
{
    *lockers = (MPIR_Lockers){.win = win, .hook.run = grant_locks};
    list_init(&lockers->by_kind[false]);
    list_init(&lockers->by_kind[true]);
    list_init(&lockers->waiting);
}

bool MPIR_Lockers_add(MPIR_Lockers *lockers, int origin, bool is_exclusive)
{
    MPIR_Win *win = lockers->win;
    MPIR_Transfer *watch = MPIR_Transfer_new(win, origin, sizeof(Locker));
    MPIR_Transfer *grant = watch ? MPIR_Transfer_new(win, origin, 0) : NULL;
    if (!grant) {
        MPIR_Transfer_free(watch);
        return false;
    }
    Locker *locker = win->targets[origin].locker = (Locker *)watch->bytes;
    if (list_is_empty(&lockers->by_kind[is_exclusive]))
        MPIR_Slot_mark_drawing(MPIR_Win_server_slot(win, win->rank, is_exclusive));
    *locker = (Locker){.lockers = lockers,
                       .ticket = MPIR_Ticket_draw(MPIR_Win_self(win)->locks, is_exclusive),
                       .grant = grant};
    list_append(&lockers->by_kind[is_exclusive], &locker->of_kind);
    list_append(&lockers->waiting, &locker->waiting);
    publish_oldest(lockers, is_exclusive);
    grant_locks(&lockers->hook);
    watch->then = end_watch;
    MPIR_Transfer_receive(watch, &NOTHING, MPIR_TAG_NEVER_SENT);
    return true;
}

void MPIR_Lockers_release(MPIR_Lockers *lockers, int origin)
{
    Locker *locker = lockers->win->targets[origin].locker;
    MPIR_Ticket_release(MPIR_Win_self(lockers->win)->locks, locker->ticket.is_exclusive);
    remove_locker(locker);
    MPID_Cancel(&watch_of(locker)->device);
}
