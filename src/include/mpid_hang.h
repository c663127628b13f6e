/* The part of the device's interface that serves the reports of hangs. When a wait lasts, the
 * device may have to prove it hopeless, and to say what it is for. */
#ifndef SLUICE_MPID_HANG_H
#define SLUICE_MPID_HANG_H

#include "mpid_core.h"

/* What a wait may need of a communicator's rank. */
typedef enum MPID_Need {
    MPID_NEED_MESSAGE, /* with that tag; either may be a wildcard */
    MPID_NEED_RECEIVE, /* of our message with that tag */
    MPID_NEED_MEMBER,  /* its part in the collective whose number is given as the tag */
    MPID_NEED_LOCK,    /* on its memory */
    MPID_NEED_PROGRAM  /* nothing of any rank, but a further call by this process */
} MPID_Need;

/* What only the layer above can add to the report of a hang. */
typedef struct MPID_Explainer {
    /* Writes what has that context; `label` serves if it has no name. Returns whether the tags on
     * it are the program's. */
    bool (*name)(uint64_t context, const char *label, char *text, size_t size);
    void (*explain_request)(const MPID_Request *request); /* one of MPID_Request_begin */
    void (*explain_locks)(void);                          /* that this process holds */
} MPID_Explainer;

/* Counts operations up and down that something besides progress and peers will end: a clock, a
 * descriptor, the program itself. While there is one, no deadlock is declared. Any one lock will
 * do. */
void MPID_Outside_work(int change);
/* MPID_Wait_until, with a function that says what is awaited. Without one, or if it says nothing,
 * a report lists the transfers under way. */
int MPID_Wait_for(bool (*is_over)(void *), void (*explain)(void *), void *argument,
                  const MPID_Comm *comm);
/* MPID_Progress, for a test whose caller may be repeating it as a way to wait. `explain` is as
 * above. */
void MPID_Progress_for(void (*explain)(void *), void *argument);
/* `explainer` must live as long as the process. */
void MPID_Explainer_set(const MPID_Explainer *explainer);
/* For a layer whose collectives have contexts of their own. `name` is given a message's context and
 * tag. If they are a collective's, it names the call and sets the context to its communicator's;
 * otherwise it returns NULL. It returns "" for a message that a report should leave out. */
void MPID_Collective_namer_set(const char *(*name)(uint64_t *context, int tag));
/* Only `explain` and the explainer call these, once for each thing. */
void MPID_Explain(MPID_Need kind, const MPID_Comm *comm, int rank, int tag);
/* Names the call that began the collective whose members have just been given. */
void MPID_Explain_collective(const char *call);
void MPID_Explain_request(const MPID_Request *request);
void MPID_Explain_held_lock(const MPID_Comm *comm, int rank);

/* ---- Profiles ---- */

enum { MPID_MOST_AWAITED = 4 };

/* Ranks of the job that a thread waits for, or for whose locks. There are none if any will do. */
typedef struct MPID_Awaited {
    int count, ranks[MPID_MOST_AWAITED];
    bool is_lock;
} MPID_Awaited;

/* From now on a thread that has been idle in a wait calls `observe`, with the ranks that it needed
 * last: at the end, and about every 20 ms in which it is awake. The first few microseconds of a
 * wait do not count. MPID_Progress_for calls it with 0 when there was nothing to do. */
void MPID_Idle_observer_set(void (*observe)(const MPID_Awaited *awaited, uint64_t ns));

#endif
