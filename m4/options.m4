dnl What configure lets people choose.

AC_DEFUN([SLUICE_COMPILER_OPTIONS], [
: "${CFLAGS=-O2 -g}"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
SLUICE_CFLAGS="-std=c11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wvla"
AS_IF([test "$enable_werror" = yes], [SLUICE_CFLAGS="$SLUICE_CFLAGS -Werror"])
AC_SUBST([SLUICE_CFLAGS])
dnl What programs must be compiled and linked with too, such as sanitizers.
AC_SUBST([SLUICE_PROGRAM_FLAGS])
])

AC_DEFUN([SLUICE_OPTIONS], [
AC_ARG_WITH([abi], [AS_HELP_STRING([--with-abi=WHICH], [mpich, standard or both (the default)])],
    [], [with_abi=both])
AM_CONDITIONAL([MPICH_ABI], [test "$with_abi" != standard])
AM_CONDITIONAL([STANDARD_ABI], [test "$with_abi" != mpich])
AM_CONDITIONAL([MPI_LAYER], [true])
AC_DEFINE([SLUICE_ERROR_CHECKING], [1], [Whether the bindings check their arguments.])
AC_DEFINE([SLUICE_THREADS], [1], [Whether MPI_THREAD_MULTIPLE is offered.])
AC_DEFINE([SLUICE_DEFAULT_EAGER_LIMIT], ["64k"], [The default of SLUICE_EAGER_LIMIT.])
AC_DEFINE([SLUICE_WITH_SHM], [1], [Whether ranks on a node may use the shm channel.])
AC_DEFINE([SLUICE_WITH_UCX], [1], [Whether the ucx channel is built.])
AC_DEFINE([SLUICE_DEFAULT_CHANNELS], ["shm,ucx"], [The default of SLUICE_CHANNELS.])
AC_DEFINE([SLUICE_DEFAULT_PIN], ["0"], [The default of SLUICE_PIN.])
AC_DEFINE([SLUICE_DEFAULT_REGISTER_LIMIT], ["1G"], [The default of SLUICE_REGISTER_LIMIT.])
AC_DEFINE([SLUICE_DEFAULT_SPIN_TIME], ["100us"], [The default of SLUICE_SPIN_TIME.])
])

AC_DEFUN([SLUICE_SUMMARY], [])
