! What mpif.h and the module mpi have in common: built once with each.
program classic
#ifdef USE_MODULE
    use mpi
    implicit none
#else
    implicit none
    include 'mpif.h'
#endif
    integer :: rank, ranks, parent, e
    external add_integers, copy_doubled, count_deletion, note_error
    external query_request, free_request, cancel_request
    integer :: deleted, noted
    common /seen/ deleted, noted

    call MPI_Init(e)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
    call MPI_Comm_get_parent(parent, e)
    if (parent == MPI_COMM_NULL) then
        call special_addresses
        call indices
        call strings
        call attributes
        call callbacks
        call spawning
        if (rank == 0) print '(a)', 'all is well'
    else
        call answer_parent
    end if
    call MPI_Finalize(e)

contains

    subroutine special_addresses
        integer :: total, absolute, graph, ins, outs
        integer(MPI_ADDRESS_KIND) :: address(1)
        logical :: weighted
        total = 1
        call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
        call check(total == ranks, 'MPI_IN_PLACE')

        total = rank + 7
        call MPI_Get_address(total, address(1), e)
        call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, e)
        call MPI_Type_commit(absolute, e)
        call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD, e)
        call MPI_F_sync_reg(total)
        call check(total == 7, 'MPI_BOTTOM')

        call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], &
                                            MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph, e)
        call MPI_Dist_graph_neighbors_count(graph, ins, outs, weighted, e)
        call check(.not. weighted, 'MPI_UNWEIGHTED')
    end subroutine

    subroutine indices
        integer :: requests(2), which, done, list(2), status(MPI_STATUS_SIZE), got
        requests(1) = MPI_REQUEST_NULL
        call MPI_Irecv(got, 1, MPI_INTEGER, 0, MPI_ANY_TAG, MPI_COMM_SELF, requests(2), e)
        call MPI_Send(rank, 1, MPI_INTEGER, 0, 5, MPI_COMM_SELF, e)
        call MPI_Waitany(2, requests, which, status, e)
        call check(which == 2 .and. status(MPI_TAG) == 5, 'indices start at 1')
        call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE, e)
        call check(which == MPI_UNDEFINED, 'no index')
        call MPI_Ibarrier(MPI_COMM_WORLD, requests(1), e)
        call MPI_Waitsome(2, requests, done, list, MPI_STATUSES_IGNORE, e)
        call check(done == 1 .and. list(1) == 1, 'lists of indices')
        call check(all(MPI_STATUS_IGNORE == 0) .and. all(MPI_STATUSES_IGNORE == 0), 'ignoring')
    end subroutine

    subroutine strings
        character(len=20) :: text
        integer :: info, length
        logical :: found
        call MPI_Comm_set_name(MPI_COMM_SELF, ' me   ', e)
        text = repeat('x', 20)
        call MPI_Comm_get_name(MPI_COMM_SELF, text, length, e)
        call check(text == ' me' .and. length == 3, 'a name keeps its leading blank')
        call MPI_Info_create(info, e)
        call MPI_Info_set(info, ' key ', '  a value ', e)
        length = 3
        call MPI_Info_get_string(info, 'key', length, text, found, e)
        call check(found .and. text == 'a v' .and. length == 7, 'a value that is cut short')
        call MPI_Info_get(info, 'other', 20, text, found, e)
        call check(.not. found .and. text == 'a v', 'a value that is not there')
    end subroutine

    subroutine attributes
        integer(MPI_ADDRESS_KIND), parameter :: big = 2_MPI_ADDRESS_KIND**40, factor = 2
        integer(MPI_ADDRESS_KIND) :: value
        integer :: key, old_key, copy, narrow
        logical :: found
        integer, external :: c_sees_and_sets
        call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, e)
        call check(found .and. value >= 32767 .and. value <= huge(0), 'MPI_TAG_UB')

        call MPI_Comm_create_keyval(copy_doubled, count_deletion, key, factor, e)
        call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, old_key, 0, e)
        call MPI_Comm_set_attr(MPI_COMM_SELF, key, big, e)
        call MPI_Attr_put(MPI_COMM_SELF, old_key, -3, e)
        call MPI_Comm_dup(MPI_COMM_SELF, copy, e)
        call MPI_Comm_get_attr(copy, key, value, found, e)
        call check(found .and. value == 2 * big, 'the copy callback')
        call MPI_Attr_get(copy, old_key, narrow, found, e)
        call check(found .and. narrow == -3, 'MPI_DUP_FN')

        deleted = 0
        call check(c_sees_and_sets(copy, key, 2 * big, MPI_STATUS_IGNORE) == 1, 'the view from C')
        call MPI_Comm_get_attr(copy, key, value, found, e)
        call check(value == 12 .and. deleted == 1, 'a pointer that C has set')
    end subroutine

    subroutine callbacks
        integer :: op, total, handler, request, status(MPI_STATUS_SIZE)
        integer(MPI_ADDRESS_KIND), volatile :: calls
        call MPI_Op_create(add_integers, .true., op, e)
        call MPI_Allreduce(2, total, 1, MPI_INTEGER, op, MPI_COMM_WORLD, e)
        call check(total == 2 * ranks, 'a reduction')

        call MPI_Comm_create_errhandler(note_error, handler, e)
        call MPI_Comm_set_errhandler(MPI_COMM_SELF, handler, e)
        call MPI_Send(total, 1, MPI_INTEGER, 9, 0, MPI_COMM_SELF, e)
        call check(e /= MPI_SUCCESS .and. noted == e, 'an error handler')

        calls = 0
        call MPI_Grequest_start(query_request, free_request, cancel_request, calls, request, e)
        call MPI_Cancel(request, e)
        call MPI_Grequest_complete(request, e)
        call MPI_Wait(request, status, e)
        call check(calls == 111, 'a generalized request')
    end subroutine

    subroutine spawning
        character(len=200) :: commands(2)
        character(len=8) :: arguments(2, 2), answer
        integer :: children
        call get_command_argument(0, commands(1))
        commands(2) = commands(1)
        arguments = ' '
        arguments(:, 1) = ['first ', ' other']
        call MPI_Comm_spawn_multiple(2, commands, arguments, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], &
                                     0, MPI_COMM_WORLD, children, MPI_ERRCODES_IGNORE, e)
        call MPI_Bcast(answer, 8, MPI_CHARACTER, 1, children, e)
        call check(answer == 'other', 'the arguments of a child')
        call MPI_Comm_disconnect(children, e)
    end subroutine

    subroutine answer_parent
        character(len=8) :: argument
        call get_command_argument(1, argument)
        call MPI_Bcast(argument, 8, MPI_CHARACTER, merge(MPI_ROOT, MPI_PROC_NULL, rank == 1), parent, e)
        call MPI_Comm_disconnect(parent, e)
    end subroutine
end program

subroutine add_integers(in, inout, length, datatype)
    integer :: length, in(length), inout(length), datatype
    inout = inout + in
end subroutine

subroutine copy_doubled(comm, key, factor, in, out, flag, e)
    integer :: comm, key, e
    integer(8) :: factor, in, out
    logical :: flag
    out = factor * in
    flag = .true.
    e = 0
end subroutine

subroutine count_deletion(comm, key, value, factor, e)
    integer :: comm, key, e, deleted, noted
    integer(8) :: value, factor
    common /seen/ deleted, noted
    if (value == 2_8**41) deleted = deleted + 1
    e = 0
end subroutine

subroutine note_error(comm, code)
    integer :: comm, code, deleted, noted
    common /seen/ deleted, noted
    noted = code
end subroutine

subroutine query_request(calls, status, e)
    integer(8) :: calls
    integer :: status(*), e
    calls = calls + 1
    e = 0
end subroutine

subroutine free_request(calls, e)
    integer(8) :: calls
    integer :: e
    calls = calls + 10
    e = 0
end subroutine

subroutine cancel_request(calls, complete, e)
    integer(8) :: calls
    logical :: complete
    integer :: e
    if (.not. complete) calls = calls + 100
    e = 0
end subroutine
