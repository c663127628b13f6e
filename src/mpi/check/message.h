/* Each message of the program's has a note, with the same source and tag, that tells its receiver
 * the type signature and the call. */
#ifndef SLUICE_CHECK_MESSAGE_H
#define SLUICE_CHECK_MESSAGE_H

#include "mpi/check/signature.h"

typedef enum Mode { MODE_STANDARD, MODE_SYNCHRONOUS, MODE_BUFFERED, MODE_READY } Mode;

/* The functions on these two do nothing if they are zeroes. */
typedef struct Sending {
    MPIR_Comm *comm;
    Call call;
    int dest, tag;
    Mode mode;
    bool can_be_cancelled;
    Signature signature;
} Sending;

typedef struct Receiving {
    MPIR_Comm *comm;
    Call call;
    int source, tag; /* in the device's terms */
    MPI_Count count;
    MPIR_Datatype *type; /* a reference; NULL in a matched probe */
    bool is_late;        /* its message was here before it was posted */
    struct Slot *slot;   /* for the note, from when it is posted until it has been checked */
} Receiving;

/* Before and after the send is started, with no wait in between. The second returns `error`. */
void sending_prepare(const Sending *sending);
int sending_started(const Sending *sending, int error);
/* Before the send is cancelled. */
void sending_cancel(const Sending *sending);

/* Before and after the receive is posted, with no wait in between. `status` is the device's. */
void receiving_prepare(Receiving *receiving);
void receiving_posted(Receiving *receiving, const MPID_Status *status);
/* In place of both, for a message that a probe has claimed. */
void receiving_probed(Receiving *receiving, int source, int tag, MPI_Count bytes);
bool receiving_is_unmatched(const Receiving *receiving);
/* Once the receive is done. */
void receiving_check(Receiving *receiving);
/* In place of that, if the program has freed the request. */
void receiving_check_freed(Receiving *receiving);
void receiving_end(Receiving *receiving);

/* In MPI_Finalize: waits until this rank's messages have been received. From then until the second
 * call, which follows a barrier, a message to this rank that no receive takes is reported. */
void messages_begin_end(void);
void messages_end(void);

#endif
