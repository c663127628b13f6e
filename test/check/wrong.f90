! For fortran.sh: rank 1 expects another type, in a section of an array.
program wrong
    use mpi_f08
    implicit none
    integer :: rank
    integer, asynchronous :: numbers(8) = 0
    type(MPI_Request) :: request
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    if (rank == 0) call MPI_Isend(numbers(::2), 4, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, request)
    if (rank == 1) call MPI_Irecv(numbers(::2), 4, MPI_REAL, 0, 0, MPI_COMM_WORLD, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_Finalize()
end
