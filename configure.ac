AC_PREREQ([2.69])
AC_INIT([Sluice], [1.0.0], [], [sluice])
AC_CONFIG_SRCDIR([src/include/mpid.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl libtool and automake pass these on without quotes.
AS_CASE([$prefix$exec_prefix$libdir], [*[[\ \	]]*],
    [AC_MSG_ERROR([cannot install straight into a path with a space.
Give another --prefix, and move that folder after "make install".])])

dnl These come before AC_PROG_CC, which would choose flags of its own.
SLUICE_COMPILER_OPTIONS
AC_PROG_CC
AM_PROG_AR
AC_PROG_LN_S
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

dnl Only mpicxx uses it, so it need not exist.
AC_ARG_VAR([CXX], [the C++ compiler that mpicxx calls])
: "${CXX:=c++}"
dnl Needed only when the tables change: a release has the generated files.
AC_CHECK_PROGS([PYTHON], [python3], [python3])

SLUICE_SANITIZER_OPTION
SLUICE_LTO_OPTION
SLUICE_MPI_OPTIONS
SLUICE_DEVICE_OPTIONS
SLUICE_LAUNCH
SLUICE_FORTRAN
SLUICE_SUMMARIZE

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AS_ECHO(["
$PACKAGE_STRING is configured, and installs in $prefix

$sluice_summary
"])
