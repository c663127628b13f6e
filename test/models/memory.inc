/* C11's memory model, for spin. It is weaker than that of x86 or Arm, so what holds here holds there.
 *
 * An atomic location keeps every value that it has had. A thread's view says, for each location,
 * the oldest of them that the thread may still read, and a load gives any from that one on. So
 * stores seem to arrive late and in any order, and loads to run early. A releasing store carries
 * its thread's view, and an acquiring load that reads it takes that view over.
 *
 * A plain location has only a count of accesses. One by a thread whose view lacks the last is a data
 * race. That also catches a plain load that a later store overtakes.
 *
 * Left out: a store takes its place in a location's order at once, and an atomic load never reads
 * from a store that comes later in the interleaving.
 *
 * A model has two threads. It defines ATOMICS (locations 0 to ATOMICS - 1), PLAINS (those after
 * them) and DEPTH (the most values of one location). Each thread begins with start(). */

#define relaxed 0
#define acquire 1
#define release 2
#define acq_rel 3
#define seq_cst 7

/* What the named function of src/ has, and the protocol needs. With WITHOUT set to the line's
 * number it is taken out, and check.py requires that the model then fails. */
short without;
#define NEEDED(function, order) (without == __LINE__ -> relaxed : order)
#define HAS(function, call) (without != __LINE__)

#define THREADS 2
#define LOCATIONS (ATOMICS + PLAINS)
/* The views: each thread's, that of sequentially consistent accesses, and each stored value's. */
#define TOTAL THREADS
#define CARRIED(location, age) (THREADS + 1 + (location) * DEPTH + (age))
#define VIEW(whose, location) views[(whose) * LOCATIONS + (location)]
#define VALUE(location, age) values[(location) * DEPTH + (age)]
#define IS_READABLE(location, age) (age >= VIEW(0, location) || age >= VIEW(1, location))
#define LATEST(location) VALUE(location, stores[location])

byte views[(THREADS + 1 + ATOMICS * DEPTH) * LOCATIONS];
byte values[ATOMICS * DEPTH], stores[LOCATIONS];
hidden byte age, each, thread, ordering;

inline start() {
    c_code { now.without = getenv("WITHOUT") ? atoi(getenv("WITHOUT")) : 0; }
}

inline join(into, from) {
    for (each : 0 .. LOCATIONS - 1) {
        VIEW(into, each) = (VIEW(from, each) > VIEW(into, each) -> VIEW(from, each) : VIEW(into, each))
    }
}

/* Values that no thread can read any more would only make equal states look different. */
inline forget_old(location) {
    for (age : 0 .. stores[location]) {
        for (each : 0 .. LOCATIONS - 1) {
            VIEW(CARRIED(location, age), each) =
                (IS_READABLE(location, age) -> VIEW(CARRIED(location, age), each) : 0)
        }
    }
}

/* These two are parts of a d_step, which has set `ordering`. */
inline read_viewed(location, result) {
    result = VALUE(location, VIEW(_pid, location));
    if
    :: ordering & acquire -> join(_pid, CARRIED(location, VIEW(_pid, location)))
    :: else
    fi
}

inline append(location, value) {
    stores[location]++;
    assert(stores[location] < DEPTH);
    LATEST(location) = value;
    VIEW(_pid, location) = stores[location];
    VIEW(TOTAL, location) = (ordering == seq_cst -> stores[location] : VIEW(TOTAL, location));
    if
    :: ordering & release -> join(CARRIED(location, stores[location]), _pid)
    :: else
    fi
}

inline load(location, order, result) {
    atomic {
        do
        :: VIEW(_pid, location) < stores[location] -> VIEW(_pid, location)++
        :: order != seq_cst || VIEW(_pid, location) >= VIEW(TOTAL, location) -> break
        od;
        skip; /* spin lets no `break` land on a d_step */
        d_step { ordering = order; read_viewed(location, result); forget_old(location); skip }
    }
}

inline store(location, order, value) {
    d_step { ordering = order; append(location, value); skip }
}

/* A read-modify-write: `value` may use `old`. It passes on the view that the old value carried. */
inline update(location, order, old, value) {
    d_step {
        ordering = order;
        VIEW(_pid, location) = stores[location];
        read_viewed(location, old);
        append(location, value);
        join(CARRIED(location, stores[location]), CARRIED(location, stores[location] - 1));
        skip
    }
}

/* Gives what was there in `old`, which equals `expected` if it has swapped. */
inline compare_exchange(location, order, old, expected, value) {
    atomic {
        if
        :: LATEST(location) == expected -> update(location, order, old, value)
        :: else -> d_step {
                ordering = order;
                VIEW(_pid, location) = stores[location];
                read_viewed(location, old);
                skip
            }
        fi
    }
}

inline fence() {
    d_step { join(_pid, TOTAL); join(TOTAL, _pid); skip }
}

/* membarrier(2): every thread passes a fence, wherever it is. */
inline fence_everywhere() {
    d_step {
        for (thread : 0 .. THREADS - 1) { join(TOTAL, thread) }
        for (thread : 0 .. THREADS - 1) { join(thread, TOTAL) }
        skip
    }
}

/* A plain load or store. */
inline touch(location) {
    d_step {
        assert(VIEW(_pid, location) == stores[location]);
        stores[location]++;
        VIEW(_pid, location) = stores[location]
    }
}
