/* A view picks a stream of bytes out of a file:
 *
 *     file     |.........|..ab....cd..|..ef....gh..|..ij....
 *               <- disp -> <-- tile -->
 *     stream   abcdefghij...
 *
 * That is how a datatype picks packed bytes out of memory, so the device's layouts serve, with
 * offsets in the file for addresses. A position is a place in the stream. */
#ifndef SLUICE_MPIR_VIEW_H
#define SLUICE_MPIR_VIEW_H

#include <sys/uio.h>

#include "mpi/io/datarep.h"

typedef struct View {
    MPI_Offset disp;
    MPIR_Datatype *etype, *filetype; /* references, as the program gave them */
    const Datarep *datarep;
    MPIR_Datatype *tile; /* a reference to the filetype as it is in that representation */
    MPI_Count unit;      /* the etype's size in that representation */
} View;

/* What a file has when it is opened. */
View MPIR_View_of_bytes(void);
void MPIR_View_release(View *view);

/* Fails unless `bytes` from `position` on lie at offsets that a file can have. */
int MPIR_View_check_range(const View *view, MPI_Offset position, MPI_Count bytes);
/* The position that is `offset` etypes from the position `origin`. */
int MPIR_View_position(const View *view, MPI_Offset origin, MPI_Offset offset,
                       MPI_Offset *position);
/* Where in the file a position lies. */
MPI_Offset MPIR_View_offset(const View *view, MPI_Offset position);
/* The position of the first etype that starts at or after a file's end. */
MPI_Offset MPIR_View_end(const View *view, MPI_Offset file_size);

/* The part of the file that a range of the stream lies in, or a little more. */
typedef struct File_range {
    MPI_Offset start, end;
} File_range;
File_range MPIR_View_hull(const View *view, MPI_Offset position, size_t bytes);

/* The next few stretches of the file that a range of the stream lies in. */
typedef struct File_spans {
    size_t count, bytes;
    struct iovec list[1024];
} File_spans;
void MPIR_View_spans(const View *view, MPI_Offset position, size_t bytes, File_spans *spans);

static inline MPI_Offset span_start(const struct iovec *span)
{
    return (MPI_Offset)(uintptr_t)span->iov_base;
}

static inline MPI_Offset span_end(const struct iovec *span)
{
    return span_start(span) + (MPI_Offset)span->iov_len;
}

#endif
