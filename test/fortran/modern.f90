! The module mpi_f08.
module operations
    use, intrinsic :: iso_c_binding
    use mpi_f08
    implicit none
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
end module

program modern
    use operations
    implicit none
    integer :: rank, ranks, i

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(comm=MPI_COMM_WORLD, size=ranks)
    call large_counts
    call pointers
    call blocking_sections
    if (MPI_SUBARRAYS_SUPPORTED) call nonblocking_sections
    if (MPI_SUBARRAYS_SUPPORTED) call collectives_on_sections
    if (MPI_SUBARRAYS_SUPPORTED) call reuse_once_found_done
    if (MPI_SUBARRAYS_SUPPORTED) call persistent_sections
    if (MPI_SUBARRAYS_SUPPORTED) call refused_sections
    if (rank == 0) print '(a, l2)', 'all is well', MPI_SUBARRAYS_SUPPORTED
    call MPI_Finalize()

contains

    subroutine large_counts
        integer(MPI_COUNT_KIND), parameter :: many = 3000000000_MPI_COUNT_KIND
        integer(MPI_COUNT_KIND) :: bytes
        type(MPI_Datatype) :: large
        integer :: small
        call MPI_Type_contiguous(many, MPI_INTEGER, large)
        call PMPI_Type_size(large, bytes)
        call MPI_Type_free(large)
        call check(bytes == 4 * many .and. large == MPI_DATATYPE_NULL, 'a large count')
        call MPI_Sizeof([(1d0, 2d0)], small)
        call check(small == 16, 'MPI_Sizeof')
    end subroutine

    subroutine pointers
        character, target, asynchronous :: room(1000)
        type(c_ptr) :: address
        integer :: bytes
        call MPI_Buffer_attach(room, size(room))
        call MPI_Buffer_detach(address, bytes)
        call check(c_associated(address, c_loc(room)) .and. bytes == 1000, 'MPI_Buffer_detach')
        call MPI_Comm_attach_buffer(MPI_COMM_SELF, MPI_BUFFER_AUTOMATIC, 0)
        call MPI_Comm_detach_buffer(MPI_COMM_SELF, address, bytes)
        call check(c_associated(address, c_loc(MPI_BUFFER_AUTOMATIC)), 'MPI_BUFFER_AUTOMATIC')
    end subroutine

    subroutine blocking_sections
        integer :: grid(3, 4)
        type(MPI_Op) :: op
        grid = 1
        call MPI_Op_create(add_integers, .true., op)
        call MPI_Allreduce(MPI_IN_PLACE, grid(2, :), 3, MPI_INTEGER, op, MPI_COMM_WORLD)
        call check(all(grid(2, :3) == ranks) .and. sum(grid) == 9 + 3 * ranks, 'reducing a row')
    end subroutine

    ! Every count, from a section that runs backwards into one of three dimensions.
    subroutine nonblocking_sections
        integer, asynchronous :: from(60), to(4, 5, 6)
        integer :: n, received, expected(24)
        type(MPI_Request) :: requests(2)
        type(MPI_Status) :: statuses(2)
        from = [(i, i=1, 60)]
        do n = 0, 24
            to = 0
            call MPI_Irecv(to(2:3, 1:5:2, 2:5), n, MPI_INTEGER, 0, n, MPI_COMM_SELF, requests(1))
            call MPI_Isend(from(60:1:-2), n, MPI_INTEGER, 0, n, MPI_COMM_SELF, requests(2))
            call MPI_Waitall(2, requests, statuses)
            call MPI_Get_count(statuses(1), MPI_INTEGER, received)
            expected = [(merge(62 - 2 * i, 0, i <= n), i=1, 24)]
            call check(all([to(2:3, 1:5:2, 2:5)] == expected), 'the data of a section')
            call check(sum(to) == sum(expected), 'the gaps of a section')
            call check(received == n .and. statuses(1)%MPI_TAG == n, 'its status')
        end do
    end subroutine

    ! Two gather into one row at once, while the program changes what neither writes.
    subroutine collectives_on_sections
        integer, asynchronous :: mine(2, 4), grid(2, 4 * ranks + 1)
        integer, asynchronous :: counts(ranks), early(ranks), late(ranks)
        type(MPI_Request) :: requests(2)
        logical :: done
        mine(1, :) = 4 * rank + [1, 2, 3, 4]
        mine(2, :) = -1
        grid = 0
        counts = 2
        early = [(4 * i, i=0, ranks - 1)]
        late = early + 2
        call MPI_Iallgatherv(mine(1, :2), 2, MPI_INTEGER, grid(1, :), counts, early, MPI_INTEGER, &
                             MPI_COMM_WORLD, requests(1))
        call MPI_Iallgatherv(mine(1, 3:), 2, MPI_INTEGER, grid(1, :), counts, late, MPI_INTEGER, &
                             MPI_COMM_WORLD, requests(2))
        grid(1, 4 * ranks + 1) = 4 * ranks + 1
        done = .false.
        do while (.not. done)
            call MPI_Request_get_status(requests(1), done, MPI_STATUS_IGNORE)
        end do
        call check(grid(1, 2) == 2, 'a section whose request is found done')
        grid(1, 1) = 10
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
        call check(all(grid(1, :) == [10, (i, i=2, 4 * ranks + 1)]), 'gathering into a row')
        call check(all(grid(2, :) == 0), 'the other row')
    end subroutine

    ! The buffer without gaps is the program's again too, and --check must know that.
    subroutine reuse_once_found_done
        integer, asynchronous :: from(3), to(6)
        type(MPI_Request) :: request
        logical :: done
        from = 1
        to = 0
        call MPI_Iallreduce(from, to(::2), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
        done = .false.
        do while (.not. done)
            call MPI_Request_get_status(request, done, MPI_STATUS_IGNORE)
        end do
        from = 2
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(to(::2) == ranks), 'a sum whose input was reused')
    end subroutine

    subroutine persistent_sections
        integer, asynchronous :: from(6), to(3), both(2, 3)
        type(MPI_Request) :: requests(2)
        integer :: round
        call MPI_Allreduce_init(from(6:1:-2), to, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, &
                                MPI_INFO_NULL, requests(1))
        call MPI_Scan_init(MPI_IN_PLACE, both(2, :), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, &
                           MPI_INFO_NULL, requests(2))
        do round = 1, 3
            from = round * [1, 2, 3, 4, 5, 6]
            both = round
            call MPI_Startall(2, requests)
            call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
            call check(all(to == ranks * round * [6, 4, 2]), 'a section is read at each start')
            call check(all(both(2, :) == (rank + 1) * round), 'a section in place')
            call check(all(both(1, :) == round), 'its gaps')
        end do
        call MPI_Request_free(requests(1))
        call MPI_Request_free(requests(2))
    end subroutine

    subroutine refused_sections
        integer, asynchronous :: data(10)
        integer :: code, class
        type(MPI_Request) :: request
        call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
        call MPI_Irecv(data(::2), 6, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request, code)
        call MPI_Error_class(code, class)
        call check(class == MPI_ERR_COUNT, 'a count beyond the section')
        call MPI_Iallreduce(MPI_IN_PLACE, data(::2), 5, MPI_INTEGER, MPI_MAXLOC, MPI_COMM_SELF, &
                            request, code)
        call MPI_Error_class(code, class)
        call check(class == MPI_ERR_OP, 'a collective on a section that fails')
        call MPI_Psend_init(data(::2), 5, 1_MPI_COUNT_KIND, MPI_INTEGER, 0, 0, MPI_COMM_SELF, &
                            MPI_INFO_NULL, request, code)
        call MPI_Error_class(code, class)
        call check(class == MPI_ERR_UNSUPPORTED_OPERATION, 'a partitioned send with gaps')
    end subroutine
end program
