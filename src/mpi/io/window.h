/* An aggregator's work in one round: a stretch of the file, and the ranks' pieces in it. */
#ifndef SLUICE_MPIR_FILE_WINDOW_H
#define SLUICE_MPIR_FILE_WINDOW_H

#include "mpi/io/transfer.h"

/* `count` pieces of the file, in rising order. A regular view needs few of these. */
typedef struct Run {
    MPI_Offset offset, stride;
    size_t length, count;
} Run;

static inline MPI_Offset run_end(const Run *run)
{
    return run->offset + (MPI_Offset)(run->count - 1) * run->stride + (MPI_Offset)run->length;
}

/* So many bytes take as long to copy as a piece takes to move by itself. A write also claims pages.
 */
static inline size_t piece_cost(Direction direction)
{
    return direction == READ ? CALL_COST : 4 * CALL_COST;
}

/* One rank's pieces in one window, and their bytes, packed. */
typedef struct Parcel {
    Run *runs;
    size_t run_count;
    char *bytes;
    size_t size;
} Parcel;

/* Memory that is kept from round to round, and only grows. */
typedef struct Room {
    void *memory;
    size_t size;
} Room;

/* Makes room for `size` bytes, keeping what it holds; or else fails the transfer. */
bool MPIR_File_make_room(File_transfer *transfer, Room *room, size_t size);

/* Writes the parcels' bytes to the file, or reads them from it. */
void MPIR_File_serve_window(File_transfer *transfer, const Parcel parcels[], int count, Room *room);

#endif
