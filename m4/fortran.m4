dnl The Fortran modules and mpifort. libmpifort and mpif.h are built without a Fortran compiler.
dnl AC_PROG_FC is not used: it would have libtool link the library to the compiler's run time.

dnl SLUICE_TRY_FORTRAN(QUESTION, FLAGS, LINES, IF_IT_COMPILES, IF_NOT)
AC_DEFUN([SLUICE_TRY_FORTRAN], [
AC_MSG_CHECKING([whether $FC $1])
cat >conftest.f90 <<'END'
$3
END
AS_IF([$FC $FCFLAGS $2 -c conftest.f90 >&AS_MESSAGE_LOG_FD 2>&1],
    [AC_MSG_RESULT([yes]); $4], [AC_MSG_RESULT([no]); $5])
rm -f conftest.f90 conftest.o
])

AC_DEFUN([SLUICE_FORTRAN], [
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran],
    [leave out the Fortran modules and mpifort (default: built if there is a compiler)])],
    [], [enable_fortran=check])
AS_CASE([$enable_fortran], [yes|no|check], [],
    [AC_MSG_ERROR([--enable-fortran takes yes or no, not "$enable_fortran"])])
AC_ARG_VAR([FC], [the Fortran compiler, which builds the modules and which mpifort calls])
AC_ARG_VAR([FCFLAGS], [its flags for building the modules])
: "${FCFLAGS=-O2}"

sluice_has_fortran=no
AS_IF([test $enable_fortran != no], [
    AC_CHECK_PROGS([FC], [gfortran ifx flang flang-new nvfortran])
    AS_IF([test -n "$FC"], [
        SLUICE_TRY_FORTRAN([has assumed types and ranks, and 4-byte integers], [], [
subroutine s(x)
type(*) :: x(..)
integer, parameter :: is_default = 1 / merge(1, 0, storage_size(0) == 32)
end], [sluice_has_fortran=yes], [:])])])
AS_CASE([$sluice_has_fortran:$enable_fortran],
    [yes:*], [sluice_fortran=$FC],
    [no:no], [sluice_fortran="no modules"],
    [no:check], [sluice_fortran="no modules (install gfortran, or set FC)"],
    [AC_MSG_ERROR([--enable-fortran: no Fortran compiler works (FC=$FC).
Install gfortran, or set FC to a compiler that has Fortran 2018's assumed types and ranks.])])
AM_CONDITIONAL([FORTRAN], [test $sluice_has_fortran = yes])

F08_SOURCE=mpi_f08.f90
AS_IF([test $sluice_has_fortran = yes], [
    dnl src/fortran/section.c knows only gfortran's array descriptors.
    SLUICE_TRY_FORTRAN([is gfortran 8 or later], [-cpp], [
@%:@if !defined __GFORTRAN__ || __GNUC__ < 8
another compiler
@%:@endif
end], [F08_SOURCE=mpi_f08_subarrays.f90], [:])
    dnl With mpif.h, a program passes buffers of several types to one routine.
    SLUICE_TRY_FORTRAN([takes -fallow-argument-mismatch], [-Werror -fallow-argument-mismatch],
        [end], [MPIFORT_FLAGS=-fallow-argument-mismatch], [:])])
AC_SUBST([F08_SOURCE])
AC_SUBST([MPIFORT_FLAGS])
])
