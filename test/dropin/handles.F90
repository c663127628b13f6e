! The module mpi_f08 of another MPI: its special variables, handles in arrays and in callbacks, and
! its own procedures.
module callbacks
    use, intrinsic :: iso_c_binding
    use mpi_f08
    implicit none
    type(MPI_Comm) :: blamed, copied
contains
    subroutine add_integers(invec, inoutvec, length, datatype)
        type(c_ptr), value :: invec, inoutvec
        integer :: length
        type(MPI_Datatype) :: datatype
        integer, pointer :: in(:), inout(:)
        call c_f_pointer(invec, in, [length])
        call c_f_pointer(inoutvec, inout, [length])
        if (datatype == MPI_INTEGER) inout = inout + in
    end subroutine

    subroutine note_error(comm, code)
        type(MPI_Comm) :: comm
        integer :: code
        blamed = comm
    end subroutine

    subroutine note_copy(comm, key, state, in, out, flag, e)
        type(MPI_Comm) :: comm
        integer :: key, e
        integer(MPI_ADDRESS_KIND) :: state, in, out
        logical :: flag
        copied = comm
        flag = .false.
        e = MPI_SUCCESS
    end subroutine
end module

program handles
    use callbacks
    implicit none
    integer :: rank, ranks, i

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call PMPI_Comm_size(MPI_COMM_WORLD, ranks)
    call special_variables
    call many_requests
    call arrays_of_types
    call handles_in_callbacks
    if (rank == 0) print '(a)', 'all is well'
    call MPI_Finalize()

contains

    subroutine special_variables
        integer, volatile :: total
        integer :: ins, outs
        integer(MPI_ADDRESS_KIND) :: address(1)
        type(MPI_Datatype) :: absolute
        type(MPI_Comm) :: ring
        logical :: weighted
        total = 1
        call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
        call check(total == ranks, 'MPI_IN_PLACE')

        total = rank + 7
        call MPI_Get_address(total, address(1))
        call MPI_Type_create_struct(1, [1], address, [MPI_INTEGER], absolute)
        call MPI_Type_commit(absolute)
        call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD)
        call check(total == 7, 'MPI_BOTTOM')

        call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], &
                                            MPI_UNWEIGHTED, MPI_INFO_NULL, .false., ring)
        call MPI_Dist_graph_neighbors_count(ring, ins, outs, weighted)
        call check(.not. weighted, 'MPI_UNWEIGHTED')
        call MPI_Neighbor_alltoallw([5], [1], [0_MPI_ADDRESS_KIND], [MPI_INTEGER], total, [1], &
                                    [0_MPI_ADDRESS_KIND], [MPI_INTEGER], ring)
        call check(total == 5, 'the types of neighbours')

        call MPI_Sizeof([(1d0, 2d0)], ins)
        call check(ins == 16, 'MPI_Sizeof')
        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, address(1), weighted)
        call check(weighted .and. address(1) >= 32767, 'MPI_TAG_UB')
    end subroutine

    subroutine many_requests
        integer, parameter :: many = 100
        integer, asynchronous :: got(many)
        integer :: length
        type(MPI_Request) :: requests(many)
        type(MPI_Status) :: statuses(many)
        do i = 1, many
            call MPI_Irecv(got(i), 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, requests(i))
            call MPI_Send(i, 1, MPI_INTEGER, 0, i, MPI_COMM_SELF)
        end do
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
        call MPI_Waitall(1, requests(2:), MPI_STATUSES_IGNORE)
        call check(MPI_STATUS_IGNORE%MPI_TAG == 0 .and. MPI_STATUSES_IGNORE(1)%MPI_TAG == 0, 'ignoring')
        call check(requests(3) /= MPI_REQUEST_NULL, 'a request that is left')
        call MPI_Waitall(many, requests, statuses)
        call MPI_Get_count(statuses(many), MPI_INTEGER, length)
        call check(all(got == [(i, i=1, many)]), 'many messages')
        call check(length == 1 .and. statuses(many)%MPI_TAG == many, 'the last status')
        call check(requests(many) == MPI_REQUEST_NULL, 'the last request')
    end subroutine

    subroutine arrays_of_types
        integer :: got(ranks), integers(3)
        integer(MPI_ADDRESS_KIND) :: addresses(2)
        type(MPI_Datatype) :: types(ranks), pair, parts(3)
        types = MPI_INTEGER
        got = rank
        call MPI_Alltoallw(MPI_IN_PLACE, got, got, types, got, [(1, i=1, ranks)], &
                           [(4 * i, i=0, ranks - 1)], types, MPI_COMM_WORLD)
        call check(all(got == [(i, i=0, ranks - 1)]), 'a type for each rank')

        addresses = [0, 8]
        parts = MPI_BYTE
        call MPI_Type_create_struct(2, [1, 1], addresses, [MPI_REAL8, MPI_LOGICAL], pair)
        call MPI_Type_get_contents(pair, 3, 2, 3, integers, addresses, parts)
        call check(parts(2) == MPI_LOGICAL .and. parts(3) == MPI_BYTE, 'the parts of a type')
    end subroutine

    subroutine handles_in_callbacks
        type(MPI_Op) :: op
        type(MPI_Errhandler) :: handler
        type(MPI_Comm) :: copy
        integer :: total, key, e
        call MPI_Op_create(add_integers, .true., op)
        call MPI_Allreduce(2, total, 1, MPI_INTEGER, op, MPI_COMM_WORLD)
        call check(total == 2 * ranks, 'the datatype of a reduction')

        call MPI_Comm_create_keyval(note_copy, MPI_COMM_NULL_DELETE_FN, key, 0_MPI_ADDRESS_KIND)
        call MPI_Comm_set_attr(MPI_COMM_SELF, key, 1_MPI_ADDRESS_KIND)
        call MPI_Comm_dup(MPI_COMM_SELF, copy)
        call check(copied == MPI_COMM_SELF, 'the communicator of an attribute')

        call MPI_Comm_create_errhandler(note_error, handler)
        call MPI_Comm_set_errhandler(copy, handler)
        call MPI_Send(total, 1, MPI_INTEGER, 9, 0, copy, e)
        call check(e /= MPI_SUCCESS .and. blamed == copy, 'the communicator of an error')
    end subroutine
end program
