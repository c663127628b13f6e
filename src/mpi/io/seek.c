/* Moving the two file pointers, and asking where they are. */
#include "generated/io.h"
#include "mpi/coll/coll.h"
#include "mpi/io/file.h"

/* Moves `position` as a seek does. */
static int move(MPIR_File *file, MPI_Offset offset, int whence, MPI_Offset *position)
{
    MPI_Offset size;
    switch (whence) {
    case MPI_SEEK_SET:
        return MPIR_View_position(&file->view, 0, offset, position);
    case MPI_SEEK_CUR:
        return MPIR_View_position(&file->view, *position, offset, position);
    case MPI_SEEK_END:
        TRY(MPIR_File_get_size(file, &size));
        return MPIR_View_position(&file->view, MPIR_View_end(&file->view, size), offset, position);
    default:
        return MPIR_Bad_value(MPI_ERR_ARG, "whence", -1, whence,
                              "must be MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END");
    }
}

int MPIR_File_seek(MPIR_File *fh, MPI_Offset offset, int whence)
{
    TRY(MPIR_File_check_seekable(fh));
    return move(fh, offset, whence, &fh->position);
}

int MPIR_File_get_position(MPIR_File *fh, MPI_Offset *offset)
{
    TRY(MPIR_File_check_seekable(fh));
    *offset = fh->position / fh->view.unit;
    return MPI_SUCCESS;
}

static int move_shared(MPIR_File *file, MPI_Offset offset, int whence)
{
    MPI_Offset position;
    TRY(MPIR_Shared_pointer_advance(&file->shared, 0, &position));
    TRY(move(file, offset, whence, &position));
    MPIR_Shared_pointer_swap(&file->shared, position);
    return MPI_SUCCESS;
}

/* Rank 0 moves it, after all ranks have come and before any leaves. */
int MPIR_File_seek_shared(MPIR_File *fh, MPI_Offset offset, int whence)
{
    TRY(MPIR_File_check_seekable(fh));
    TRY(MPIR_File_drain(fh));
    TRY(MPIR_File_check_same(fh->comm, offset, "offset"));
    const int error = file_rank(fh) == 0 ? move_shared(fh, offset, whence) : MPI_SUCCESS;
    return MPIR_Comm_share_error(error, 0, fh->comm);
}

int MPIR_File_get_position_shared(MPIR_File *fh, MPI_Offset *offset)
{
    MPI_Offset position;
    TRY(MPIR_Shared_pointer_advance(&fh->shared, 0, &position));
    *offset = position / fh->view.unit;
    return MPI_SUCCESS;
}
