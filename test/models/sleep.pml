/* Falling asleep. A rank that waits for a packet, for room in a ring or for a flag in shared memory
 * is woken, although its waker pays for no fence. The futex has no timeout here, so a lost wake-up
 * is a deadlock.
 *
 * Mirrors src/mpid/node/wake.c, src/mpid/node/node.c, src/mpid/wait/sleep.c,
 * src/mpid/wait/progress.c, src/mpid/channels/shm/send.c and src/mpid/channels/shm/poll.c. */
#define DEPTH 9
#define AWAITED 0 /* a line's stamp, lines_taken, or the flag */
#define SLEEP 1
#define SLEEPING 2 /* the rank's bit */
#define WATCHED 3
#define DOORBELL 4 /* the sender's bit */
#define ATOMICS 5
#define PLAINS 0
#include "memory.inc"

#define AWAKE 0
#define ON_FUTEX 1

mtype = { PACKET, ROOM, FLAG };
mtype awaited;
bool is_in_futex;

inline mark_awake() {
    update(SLEEP, seq_cst, manner, AWAKE)
}

inline wake_rank() {
    load(SLEEP, seq_cst, manner);
    if
    :: manner != AWAKE ->
        mark_awake();
        is_in_futex = is_in_futex && manner == AWAKE /* futex_wake */
    :: else
    fi
}

/* Without its signal fence, the compiler may put the waker's store after its look for sleepers. */
inline store_if(is_due) {
    if
    :: is_due -> store(AWAITED, release, true)
    :: else
    fi
}

inline get_attention() {
    load(WATCHED, relaxed, is_watched);
    if
    :: !is_watched -> update(DOORBELL, seq_cst, old, true)
    :: else
    fi;
    wake_rank()
}

inline publish() {
    is_in_order = HAS(publish, atomic_signal_fence);
    store_if(is_in_order);
    load(WATCHED, relaxed, is_watched);
    load(SLEEP, relaxed, manner);
    store_if(!is_in_order);
    if
    :: !is_watched || manner != AWAKE -> get_attention()
    :: else
    fi
}

inline drain() {
    is_in_order = HAS(drain, atomic_signal_fence);
    store_if(is_in_order);
    load(SLEEP, relaxed, manner);
    store_if(!is_in_order);
    if
    :: manner != AWAKE -> wake_rank()
    :: else
    fi
}

/* With wake_set. */
inline MPID_Wake() {
    is_in_order = HAS(MPID_Wake, atomic_signal_fence);
    store_if(is_in_order);
    load(SLEEPING, relaxed, old);
    store_if(!is_in_order);
    if
    :: old > 0 -> load(SLEEPING, relaxed, old)
    :: else
    fi;
    if
    :: old > 0 -> wake_rank()
    :: else
    fi
}

active proctype waker() {
    byte manner, old;
    bool is_in_order, is_watched;
    start();
    if
    :: awaited == PACKET -> publish()
    :: awaited == ROOM -> drain()
    :: awaited == FLAG -> MPID_Wake()
    fi
}

inline watch() {
    if
    :: !is_watched -> is_watched = true; is_known = true; store(WATCHED, relaxed, true)
    :: else
    fi
}

/* shm_watch_all, and then shm_poll with answer_doorbell. */
inline finds_work() {
    if
    :: is_known && !is_watched && HAS(finds_work, progress_watch_all) ->
        load(AWAITED, acquire, old);
        if
        :: old -> watch()
        :: else
        fi
    :: else
    fi;
    load(DOORBELL, relaxed, old);
    if
    :: old -> update(DOORBELL, seq_cst, old, false)
    :: else
    fi;
    if
    :: old -> watch()
    :: else
    fi;
    if
    :: is_watched || awaited != PACKET -> load(AWAITED, acquire, has_found)
    :: else
    fi
}

/* A fence of the sleeper's own would not be enough. */
inline wake_announce_sleep() {
    update(SLEEPING, seq_cst, old, true);
    store(SLEEP, seq_cst, ON_FUTEX);
    if
    :: HAS(wake_announce_sleep, membarrier) &&
       HAS(node_open, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED) -> fence_everywhere()
    :: else -> fence()
    fi
}

inline wake_sleep() {
    is_in_futex = LATEST(SLEEP) == ON_FUTEX;
    !is_in_futex
}

inline wake_end_sleep() {
    mark_awake();
    update(SLEEPING, relaxed, old, false)
}

active proctype sleeper() {
    byte manner, old;
    bool is_known, is_watched, has_found;
    start();
    if
    :: awaited = PACKET /* from a new sender */
    :: true -> watch(); awaited = PACKET
    :: true -> watch(); awaited = PACKET; is_watched = false; store(WATCHED, relaxed, false) /* review */
    :: awaited = ROOM
    :: awaited = FLAG
    fi;
    do
    :: !has_found ->
        wake_announce_sleep();
        finds_work();
        if
        :: !has_found -> wake_sleep()
        :: else
        fi;
        wake_end_sleep()
    :: else -> break
    od
}
