dnl What configure lets people choose. docs/installing.md describes it.

dnl SLUICE_SWITCH(NAME, DEFAULT, HELP): declares --enable-NAME, and leaves yes or no in enable_NAME.
AC_DEFUN([SLUICE_SWITCH], [
m4_pushdef([choice], [enable_]m4_translit([$1], [-], [_]))
AC_ARG_ENABLE([$1], [AS_HELP_STRING(m4_if([$2], [yes], [--disable-$1], [--enable-$1]), [$3])],
    [], [choice=$2])
AS_CASE([$choice], [yes|no], [],
    [AC_MSG_ERROR([--enable-$1 takes yes or no, not "$choice"])])
m4_popdef([choice])
])

dnl SLUICE_DEFINE_FLAG(MACRO, YES_OR_NO, DESCRIPTION): defines the macro as 1 or 0.
AC_DEFUN([SLUICE_DEFINE_FLAG], [
AS_IF([test "$2" = yes], [sluice_flag=1], [sluice_flag=0])
AC_DEFINE_UNQUOTED([$1], [$sluice_flag], [$3])
])

dnl SLUICE_DEFAULT(OPTION, SETTING, SIZE or TIME, DEFAULT, MOST): declares --with-OPTION, which sets
dnl the default of SLUICE_SETTING. MOST follows src/mpid/core/settings.def.
AC_DEFUN([SLUICE_DEFAULT], [
m4_pushdef([choice], [with_]m4_translit([$1], [-], [_]))
AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=$3], [the default of SLUICE_$2 ($4)])],
    [], [choice=$4])
AS_IF([$AWK -f "$srcdir/m4/quantity.awk" $3 "$choice" $5], [],
    [AC_MSG_ERROR([--with-$1 takes a m4_tolower([$3]) such as $4, up to $5, not "$choice"])])
AC_DEFINE_UNQUOTED([SLUICE_DEFAULT_$2], ["$choice"], [The default of SLUICE_$2.])
m4_popdef([choice])
])

AC_DEFUN([SLUICE_COMPILER_OPTIONS], [
SLUICE_SWITCH([debug], [no], [build for a debugger: no optimization, all symbols])
SLUICE_SWITCH([werror], [no], [treat compiler warnings as errors])
SLUICE_CFLAGS="-std=c11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Wstrict-prototypes -Wvla"
AS_IF([test $enable_werror = yes], [SLUICE_CFLAGS="$SLUICE_CFLAGS -Werror"])
AS_IF([test $enable_debug = yes], [CFLAGS="-O0 -g3 $CFLAGS"], [: "${CFLAGS=-O2 -g}"])
AC_SUBST([SLUICE_CFLAGS])
])

AC_DEFUN([SLUICE_SANITIZER_OPTION], [
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers@<:@=LIST@:>@],
    [build with -fsanitize=LIST (address,undefined), and have mpicc do so too])],
    [], [enable_sanitizers=no])
AS_IF([test "$enable_sanitizers" = yes], [enable_sanitizers=address,undefined])
AS_IF([test "$enable_sanitizers" != no], [
    SLUICE_PROGRAM_FLAGS="-fsanitize=$enable_sanitizers -fno-sanitize-recover=all"
    SLUICE_CFLAGS="$SLUICE_CFLAGS $SLUICE_PROGRAM_FLAGS -fno-omit-frame-pointer"
    sluice_saved_CFLAGS=$CFLAGS CFLAGS="$CFLAGS $SLUICE_PROGRAM_FLAGS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM], [],
        [AC_MSG_ERROR([--enable-sanitizers: $CC cannot link with -fsanitize=$enable_sanitizers.
Name sanitizers that go together, such as address,undefined or thread, and install their
libraries: libasan, libubsan or libtsan, which on Debian come with libgcc-N-dev.])])
    CFLAGS=$sluice_saved_CFLAGS])
dnl What programs must be compiled and linked with too.
AC_SUBST([SLUICE_PROGRAM_FLAGS])
])

dnl It makes one function of a small message's way from the binding to the ring.
AC_DEFUN([SLUICE_LTO_OPTION], [
SLUICE_SWITCH([lto], [yes], [do not optimize across files when linking])
AS_CASE([" $CFLAGS $SLUICE_PROGRAM_FLAGS"], [*" -O0 "*|*-fsanitize=*], [enable_lto=no])
AS_IF([test $enable_lto = yes], [
    AC_MSG_CHECKING([whether $CC and $AR can optimize when linking])
    sluice_saved_CFLAGS=$CFLAGS CFLAGS="$CFLAGS -flto=auto"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM],
        [{ $AR cr conftest.a conftest.$OBJEXT && $CC $CFLAGS $LDFLAGS conftest.a -o conftest; } \
             >&AS_MESSAGE_LOG_FD 2>&1 || enable_lto=no],
        [enable_lto=no])
    rm -f conftest conftest.a
    CFLAGS=$sluice_saved_CFLAGS
    AC_MSG_RESULT([$enable_lto])])
AS_IF([test $enable_lto = yes], [SLUICE_CFLAGS="$SLUICE_CFLAGS -flto=auto"])
])

AC_DEFUN([SLUICE_FIND_UCX], [
AS_IF([test "$with_ucx" = yes],
    [PKG_CHECK_MODULES([UCX], [ucx >= 1.13],
        [UCX_LIBS="$UCX_LIBS -lucm" sluice_ucx=$($PKG_CONFIG --modversion ucx)], [sluice_ucx=])],
    [UCX_CFLAGS="-I$with_ucx/include"
     UCX_LIBS="-L$with_ucx/lib -Wl,-rpath,$with_ucx/lib -lucp -lucs -lucm"
     sluice_ucx=$with_ucx
     test -f "$with_ucx/include/ucp/api/ucp.h" || sluice_ucx=])
AS_IF([test -n "$sluice_ucx"], [
    sluice_saved_CPPFLAGS=$CPPFLAGS sluice_saved_LIBS=$LIBS
    CPPFLAGS="$UCX_CFLAGS $CPPFLAGS" LIBS="$UCX_LIBS $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <ucp/api/ucp.h>]],
        [[return UCP_OP_ATTR_FIELD_MEMH == 0 || !ucp_get_version_string();]])], [], [sluice_ucx=])
    CPPFLAGS=$sluice_saved_CPPFLAGS LIBS=$sluice_saved_LIBS])
AS_IF([test -z "$sluice_ucx"], [AC_MSG_ERROR([UCX 1.13 or later was not found (--with-ucx=$with_ucx).
Install libucx-dev (Debian) or ucx-devel (Fedora), or give --with-ucx=DIR, or build for one
node with --with-device=ch:shm.])])
])

AC_DEFUN([SLUICE_DEVICE_OPTIONS], [
AC_ARG_WITH([ucx], [AS_HELP_STRING([--with-ucx@<:@=DIR@:>@], [where UCX is installed])],
    [], [with_ucx=yes])
AC_ARG_WITH([device], [AS_HELP_STRING([--with-device=ch:CHANNELS],
    [ch:shm,ucx (the default), ch:shm or ch:ucx])], [],
    [AS_IF([test "$with_ucx" = no], [with_device=ch:shm], [with_device=ch:shm,ucx])])
AS_CASE([$with_device],
    [ch | ch:shm,ucx | ch:ucx,shm], [sluice_channels=shm,ucx sluice_shm=yes sluice_has_ucx=yes],
    [ch:shm], [sluice_channels=shm sluice_shm=yes sluice_has_ucx=no sluice_ucx=no],
    [ch:ucx], [sluice_channels=ucx sluice_shm=no sluice_has_ucx=yes],
    [AC_MSG_ERROR([--with-device takes ch:shm,ucx, ch:shm or ch:ucx, not "$with_device"])])
AS_CASE([$sluice_has_ucx:$with_ucx],
    [yes:no], [AC_MSG_ERROR([--with-device=$with_device cannot be built --without-ucx])],
    [yes:*], [SLUICE_FIND_UCX])
AM_CONDITIONAL([WITH_UCX], [test $sluice_has_ucx = yes])
SLUICE_DEFINE_FLAG([SLUICE_WITH_SHM], [$sluice_shm], [Whether the shm channel may be used.])
SLUICE_DEFINE_FLAG([SLUICE_WITH_UCX], [$sluice_has_ucx], [Whether the ucx channel is built.])
AC_DEFINE_UNQUOTED([SLUICE_DEFAULT_CHANNELS], ["$sluice_channels"],
    [The default of SLUICE_CHANNELS.])

SLUICE_SWITCH([pinning], [no], [make 1 the default of SLUICE_PIN])
AS_IF([test $enable_pinning = yes], [sluice_pin=1], [sluice_pin=0])
AC_DEFINE_UNQUOTED([SLUICE_DEFAULT_PIN], ["$sluice_pin"], [The default of SLUICE_PIN.])
SLUICE_DEFAULT([eager-limit], [EAGER_LIMIT], [SIZE], [64k], [1G])
SLUICE_DEFAULT([spin-time], [SPIN_TIME], [TIME], [100us], [3600s])
SLUICE_DEFAULT([register-limit], [REGISTER_LIMIT], [SIZE], [1G], [1024T])
])

AC_DEFUN([SLUICE_MPI_OPTIONS], [
SLUICE_SWITCH([mpi], [yes], [build only the device and mpiexec])
AC_ARG_WITH([abi], [AS_HELP_STRING([--with-abi=LIST],
    [some of mpich,standard,openmpi, or all (the default)])], [], [with_abi=all])
AS_CASE([$with_abi], [all], [with_abi=mpich,standard,openmpi], [both], [with_abi=mpich,standard])
sluice_mpich=no sluice_standard=no sluice_openmpi=no
for sluice_abi in $(echo "${with_abi:-no}" | tr , ' '); do
    AS_CASE([$sluice_abi], [mpich], [sluice_mpich=yes], [standard], [sluice_standard=yes],
        [openmpi], [sluice_openmpi=yes],
        [AC_MSG_ERROR([--with-abi takes some of mpich,standard,openmpi, or all, not "$with_abi"])])
done
AM_CONDITIONAL([MPI_LAYER], [test $enable_mpi = yes])
AM_CONDITIONAL([MPICH_ABI], [test $sluice_mpich = yes])
AM_CONDITIONAL([STANDARD_ABI], [test $sluice_standard = yes])
AM_CONDITIONAL([OPENMPI_ABI], [test $sluice_openmpi = yes])
AS_IF([test $enable_mpi = no], [with_abi="none (the device alone)"])

SLUICE_SWITCH([error-checking], [yes], [leave out the checks of the arguments of MPI calls])
SLUICE_DEFINE_FLAG([SLUICE_ERROR_CHECKING], [$enable_error_checking],
    [Whether the bindings check their arguments.])
SLUICE_SWITCH([threads], [yes], [offer MPI_THREAD_SERIALIZED at most])
SLUICE_DEFINE_FLAG([SLUICE_THREADS], [$enable_threads], [Whether MPI_THREAD_MULTIPLE is offered.])
])

dnl Writes what configure prints last, and sluice-info first.
AC_DEFUN([SLUICE_SUMMARIZE], [
sluice_summary="\
  Device:          ch:$sluice_channels
  MPI ABI:         $with_abi
  Fortran:         $sluice_fortran
  UCX:             $sluice_ucx
  hwloc:           $sluice_hwloc
  libpmix:         $sluice_pmix
  Error checking:  $enable_error_checking
  Threads:         $enable_threads
  Debug:           $enable_debug
  LTO:             $enable_lto
  Sanitizers:      $enable_sanitizers
  Pinning:         $enable_pinning
  Eager limit:     $with_eager_limit
  Spin time:       $with_spin_time
  Register limit:  $with_register_limit
  Compiler:        $CC $CFLAGS"
sluice_literal=$(printf '%s\n' "$sluice_summary" | sed 's/[["\\]]/\\&/g; s/$/\\n/' | tr -d '\n')
AC_DEFINE_UNQUOTED([SLUICE_BUILD_SUMMARY], ["$sluice_literal"], [How this build was configured.])
])
