/* The standard's calls that read and write. Each only says which of the variants it is. */
#include "generated/io.h"
#include "mpi/io/transfer.h"

/* Made of the parameters that all of them have. */
#define CALL(direction, company, place, offset) \
    (&(File_call){fh, direction, company, place, offset, (void *)buf, count, datatype})

/* ---- At explicit offsets ---- */

int MPIR_File_read_at(MPIR_File *fh, MPI_Offset offset, void *buf, MPI_Count count,
                      MPIR_Datatype *datatype, MPI_Status *status)
{
    return MPIR_File_access(CALL(READ, ALONE, AT_OFFSET, offset), status);
}

int MPIR_File_write_at(MPIR_File *fh, MPI_Offset offset, const void *buf, MPI_Count count,
                       MPIR_Datatype *datatype, MPI_Status *status)
{
    return MPIR_File_access(CALL(WRITE, ALONE, AT_OFFSET, offset), status);
}

int MPIR_File_iread_at(MPIR_File *fh, MPI_Offset offset, void *buf, MPI_Count count,
                       MPIR_Datatype *datatype, MPIR_Request **request)
{
    return MPIR_File_start_access(CALL(READ, ALONE, AT_OFFSET, offset), request);
}

int MPIR_File_iwrite_at(MPIR_File *fh, MPI_Offset offset, const void *buf, MPI_Count count,
                        MPIR_Datatype *datatype, MPIR_Request **request)
{
    return MPIR_File_start_access(CALL(WRITE, ALONE, AT_OFFSET, offset), request);
}

int MPIR_File_read_at_all(MPIR_File *fh, MPI_Offset offset, void *buf, MPI_Count count,
                          MPIR_Datatype *datatype, MPI_Status *status)
{
    return MPIR_File_access(CALL(READ, TOGETHER, AT_OFFSET, offset), status);
}

int MPIR_File_write_at_all(MPIR_File *fh, MPI_Offset offset, const void *buf, MPI_Count count,
                           MPIR_Datatype *datatype, MPI_Status *status)
{
    return MPIR_File_access(CALL(WRITE, TOGETHER, AT_OFFSET, offset), status);
}

int MPIR_File_iread_at_all(MPIR_File *fh, MPI_Offset offset, void *buf, MPI_Count count,
                           MPIR_Datatype *datatype, MPIR_Request **request)
{
    return MPIR_File_start_access(CALL(READ, TOGETHER, AT_OFFSET, offset), request);
}

int MPIR_File_iwrite_at_all(MPIR_File *fh, MPI_Offset offset, const void *buf, MPI_Count count,
                            MPIR_Datatype *datatype, MPIR_Request **request)
{
    return MPIR_File_start_access(CALL(WRITE, TOGETHER, AT_OFFSET, offset), request);
}

int MPIR_File_read_at_all_begin(MPIR_File *fh, MPI_Offset offset, void *buf, MPI_Count count,
                                MPIR_Datatype *datatype)
{
    return MPIR_File_begin_split(CALL(READ, TOGETHER, AT_OFFSET, offset));
}

int MPIR_File_write_at_all_begin(MPIR_File *fh, MPI_Offset offset, const void *buf, MPI_Count count,
                                 MPIR_Datatype *datatype)
{
    return MPIR_File_begin_split(CALL(WRITE, TOGETHER, AT_OFFSET, offset));
}

int MPIR_File_read_at_all_end(MPIR_File *fh, void *buf, MPI_Status *status)
{
    return MPIR_File_end_split(fh, READ, AT_OFFSET, buf, status);
}

int MPIR_File_write_at_all_end(MPIR_File *fh, const void *buf, MPI_Status *status)
{
    return MPIR_File_end_split(fh, WRITE, AT_OFFSET, buf, status);
}

/* ---- At the individual file pointer ---- */

int MPIR_File_read(MPIR_File *fh, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                   MPI_Status *status)
{
    return MPIR_File_access(CALL(READ, ALONE, AT_OWN_POINTER, 0), status);
}

int MPIR_File_write(MPIR_File *fh, const void *buf, MPI_Count count, MPIR_Datatype *datatype,
                    MPI_Status *status)
{
    return MPIR_File_access(CALL(WRITE, ALONE, AT_OWN_POINTER, 0), status);
}

int MPIR_File_iread(MPIR_File *fh, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                    MPIR_Request **request)
{
    return MPIR_File_start_access(CALL(READ, ALONE, AT_OWN_POINTER, 0), request);
}

int MPIR_File_iwrite(MPIR_File *fh, const void *buf, MPI_Count count, MPIR_Datatype *datatype,
                     MPIR_Request **request)
{
    return MPIR_File_start_access(CALL(WRITE, ALONE, AT_OWN_POINTER, 0), request);
}

int MPIR_File_read_all(MPIR_File *fh, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                       MPI_Status *status)
{
    return MPIR_File_access(CALL(READ, TOGETHER, AT_OWN_POINTER, 0), status);
}

int MPIR_File_write_all(MPIR_File *fh, const void *buf, MPI_Count count, MPIR_Datatype *datatype,
                        MPI_Status *status)
{
    return MPIR_File_access(CALL(WRITE, TOGETHER, AT_OWN_POINTER, 0), status);
}

int MPIR_File_iread_all(MPIR_File *fh, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                        MPIR_Request **request)
{
    return MPIR_File_start_access(CALL(READ, TOGETHER, AT_OWN_POINTER, 0), request);
}

int MPIR_File_iwrite_all(MPIR_File *fh, const void *buf, MPI_Count count, MPIR_Datatype *datatype,
                         MPIR_Request **request)
{
    return MPIR_File_start_access(CALL(WRITE, TOGETHER, AT_OWN_POINTER, 0), request);
}

int MPIR_File_read_all_begin(MPIR_File *fh, void *buf, MPI_Count count, MPIR_Datatype *datatype)
{
    return MPIR_File_begin_split(CALL(READ, TOGETHER, AT_OWN_POINTER, 0));
}

int MPIR_File_write_all_begin(MPIR_File *fh, const void *buf, MPI_Count count,
                              MPIR_Datatype *datatype)
{
    return MPIR_File_begin_split(CALL(WRITE, TOGETHER, AT_OWN_POINTER, 0));
}

int MPIR_File_read_all_end(MPIR_File *fh, void *buf, MPI_Status *status)
{
    return MPIR_File_end_split(fh, READ, AT_OWN_POINTER, buf, status);
}

int MPIR_File_write_all_end(MPIR_File *fh, const void *buf, MPI_Status *status)
{
    return MPIR_File_end_split(fh, WRITE, AT_OWN_POINTER, buf, status);
}

/* ---- At the shared file pointer ---- */

int MPIR_File_read_shared(MPIR_File *fh, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                          MPI_Status *status)
{
    return MPIR_File_access(CALL(READ, ALONE, AT_SHARED_POINTER, 0), status);
}

int MPIR_File_write_shared(MPIR_File *fh, const void *buf, MPI_Count count, MPIR_Datatype *datatype,
                           MPI_Status *status)
{
    return MPIR_File_access(CALL(WRITE, ALONE, AT_SHARED_POINTER, 0), status);
}

int MPIR_File_iread_shared(MPIR_File *fh, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                           MPIR_Request **request)
{
    return MPIR_File_start_access(CALL(READ, ALONE, AT_SHARED_POINTER, 0), request);
}

int MPIR_File_iwrite_shared(MPIR_File *fh, const void *buf, MPI_Count count,
                            MPIR_Datatype *datatype, MPIR_Request **request)
{
    return MPIR_File_start_access(CALL(WRITE, ALONE, AT_SHARED_POINTER, 0), request);
}

int MPIR_File_read_ordered(MPIR_File *fh, void *buf, MPI_Count count, MPIR_Datatype *datatype,
                           MPI_Status *status)
{
    return MPIR_File_access(CALL(READ, TOGETHER, AT_SHARED_POINTER, 0), status);
}

int MPIR_File_write_ordered(MPIR_File *fh, const void *buf, MPI_Count count,
                            MPIR_Datatype *datatype, MPI_Status *status)
{
    return MPIR_File_access(CALL(WRITE, TOGETHER, AT_SHARED_POINTER, 0), status);
}

int MPIR_File_read_ordered_begin(MPIR_File *fh, void *buf, MPI_Count count, MPIR_Datatype *datatype)
{
    return MPIR_File_begin_split(CALL(READ, TOGETHER, AT_SHARED_POINTER, 0));
}

int MPIR_File_write_ordered_begin(MPIR_File *fh, const void *buf, MPI_Count count,
                                  MPIR_Datatype *datatype)
{
    return MPIR_File_begin_split(CALL(WRITE, TOGETHER, AT_SHARED_POINTER, 0));
}

int MPIR_File_read_ordered_end(MPIR_File *fh, void *buf, MPI_Status *status)
{
    return MPIR_File_end_split(fh, READ, AT_SHARED_POINTER, buf, status);
}

int MPIR_File_write_ordered_end(MPIR_File *fh, const void *buf, MPI_Status *status)
{
    return MPIR_File_end_split(fh, WRITE, AT_SHARED_POINTER, buf, status);
}
