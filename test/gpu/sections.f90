! For sections.sh: array sections with gaps, in GPU memory, which mpi_f08 has to copy or describe.
program sections
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none

  type, bind(c) :: gpu_block
    type(c_ptr) :: start
    integer(c_size_t) :: bytes
    integer(c_int) :: kind
  end type

  interface
    type(gpu_block) function gpu_allocate(kind, bytes) bind(c)
      import
      integer(c_int), value :: kind
      integer(c_size_t), value :: bytes
    end function
    subroutine gpu_copy(to, from, bytes) bind(c)
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
    end subroutine
  end interface

  integer, parameter :: device = 3, rows = 12, columns = 9
  integer, target :: host(rows, columns), got(rows, columns)
  integer, pointer :: gpu(:, :)
  type(gpu_block) :: memory
  integer :: rank, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  host = reshape([(i + 1000 * rank, i = 1, size(host))], shape(host))
  memory = gpu_allocate(device, c_sizeof(host))
  call c_f_pointer(memory%start, gpu, shape(host))
  call gpu_copy(memory%start, c_loc(host), memory%bytes)
  call communicate(host)
  call communicate(gpu)
  call gpu_copy(c_loc(got), memory%start, memory%bytes)
  if (any(got /= host)) error stop 'the GPU has other values than the host'
  call MPI_Finalize()

contains

  subroutine communicate(a)
    integer, asynchronous :: a(:, :)
    type(MPI_Request) :: request
    call MPI_Allreduce(a(1:4, 1:5:2), a(12:2:-2, 8:9), 12, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call MPI_Iallreduce(a(1, :), a(3, :), 7, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_Irecv(a(5, :), columns, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, request)
    call MPI_Send(a(7, :), columns, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
  end subroutine
end program
