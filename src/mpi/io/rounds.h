/* Gathers the ranks' small pieces into large reads and writes, in rounds.
 *
 * A round takes consecutive windows of the file, one for each of the ranks that aggregate:
 *
 *     file      ...|0110100101|1001011010|0101001011|...      whose bytes they are
 *                   aggregator aggregator aggregator
 *
 * It starts where the lowest byte that is left lies. A round that holds too little to pay for its
 * messages is thin. After one, each rank moves some pieces alone, and four times as many after the
 * next in a row. So a sparse stretch takes few rounds, and a dense one after it is gathered again.
 *
 * No step waits: each starts messages, and the caller takes the next step when they are done. A
 * rank whose transfer has failed goes on taking part, with nothing of its own. */
#ifndef SLUICE_MPIR_FILE_ROUNDS_H
#define SLUICE_MPIR_FILE_ROUNDS_H

#include "mpi/io/window.h"

/* What all ranks have agreed on. */
typedef struct Round_terms {
    MPI_Offset start;    /* of the next round, or NOTHING_LEFT */
    MPI_Offset file_end; /* where reading stops */
    MPI_Count aggregators, window_size;
} Round_terms;

#define NOTHING_LEFT INT64_MAX

/* What each rank tells each other at the start of a round. */
typedef struct Notice {
    size_t run_count, size; /* of its parcel for the other */
    MPI_Offset next;        /* where its first byte after this round lies, or NOTHING_LEFT */
    size_t saving;          /* what moving all its parcels alone would have cost, in bytes copied */
} Notice;

typedef struct Rounds {
    File_transfer *transfer;
    Round_terms terms;
    int ranks;
    size_t batch;       /* how many of this rank's bytes are in this round */
    size_t lone_pieces; /* how many it is to move alone before the next */

    /* By rank: this rank's parcels for the aggregators, and those that it serves as one. */
    Notice *told, *heard;
    Parcel *own, *served;

    MPID_Request *messages;
    int message_count;
    Room own_runs, own_bytes, served_parcels, image;
} Rounds;

/* Fails the transfer, and returns false, if there is no memory. Either way it must be ended. */
bool MPIR_Rounds_init(Rounds *rounds, File_transfer *transfer);
void MPIR_Rounds_end(Rounds *rounds);

/* The steps of a round. After the first, the caller has all ranks exchange `told` for `heard`. */
void MPIR_Round_plan(Rounds *rounds);
void MPIR_Round_send(Rounds *rounds);
void MPIR_Round_serve(Rounds *rounds);
void MPIR_Round_finish(Rounds *rounds);
/* Moves `lone_pieces`, and returns where this rank's next byte lies, or NOTHING_LEFT. */
MPI_Offset MPIR_Rounds_go_alone(Rounds *rounds);

/* A message that the next step must wait for, or NULL. */
MPID_Request *MPIR_Round_awaited(Rounds *rounds);

#endif
