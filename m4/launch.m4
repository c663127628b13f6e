dnl hwloc, which mpiexec needs, and libpmix, which is used if it is there.

dnl SLUICE_FIND_LIBRARY(VARIABLE, NAME, VERSION, HEADER, FUNCTION): sets VARIABLE_CFLAGS and
dnl VARIABLE_LIBS, and sets sluice_NAME to where the library is, or to nothing.
AC_DEFUN([SLUICE_FIND_LIBRARY], [
AS_CASE([$with_$2],
    [yes|check], [PKG_CHECK_MODULES([$1], [$2 >= $3],
        [sluice_$2="$($PKG_CONFIG --modversion $2)"], [sluice_$2=])],
    [$1_CFLAGS="-I$with_$2/include"
     $1_LIBS="-L$with_$2/lib -Wl,-rpath,$with_$2/lib -l$2"
     sluice_$2=$with_$2
     test -f "$with_$2/include/$4" || sluice_$2=])
AS_IF([test -n "$sluice_$2"], [
    sluice_saved_CPPFLAGS=$CPPFLAGS sluice_saved_LIBS=$LIBS
    CPPFLAGS="$$1_CFLAGS $CPPFLAGS" LIBS="$$1_LIBS $LIBS"
    AC_MSG_CHECKING([for $5])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <$4>]], [[void *volatile f = $5; return !f;]])],
        [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); sluice_$2=])
    CPPFLAGS=$sluice_saved_CPPFLAGS LIBS=$sluice_saved_LIBS])
])

AC_DEFUN([SLUICE_LAUNCH], [
AC_ARG_WITH([hwloc], [AS_HELP_STRING([--with-hwloc@<:@=DIR@:>@],
    [where hwloc is installed; mpiexec places ranks with it])], [], [with_hwloc=yes])
AS_IF([test "$with_hwloc" = no], [AC_MSG_ERROR([mpiexec cannot be built without hwloc])])
SLUICE_FIND_LIBRARY([HWLOC], [hwloc], [2.5], [hwloc.h], [hwloc_get_obj_with_same_locality])
AS_IF([test -z "$sluice_hwloc"], [AC_MSG_ERROR([hwloc 2.5 or later was not found (--with-hwloc=$with_hwloc).
Install libhwloc-dev (Debian) or hwloc-devel (Fedora), or give --with-hwloc=DIR.])])

AC_ARG_WITH([pmix], [AS_HELP_STRING([--with-pmix@<:@=DIR@:>@],
    [run under prterun and srun --mpi=pmix, through libpmix (default: if it is found)])],
    [], [with_pmix=check])
sluice_pmix=
AS_IF([test "$with_pmix" != no],
    [SLUICE_FIND_LIBRARY([PMIX], [pmix], [4.2], [pmix.h], [PMIx_Value_destruct])])
AM_CONDITIONAL([WITH_PMIX], [test -n "$sluice_pmix"])
AS_CASE([$sluice_pmix:$with_pmix],
    [:no], [sluice_pmix=no],
    [:check], [sluice_pmix="no (install libpmix-dev to run under prterun and srun --mpi=pmix)"],
    [:*], [AC_MSG_ERROR([libpmix 4.2 or later was not found (--with-pmix=$with_pmix).
Install libpmix-dev (Debian) or pmix-devel (Fedora), or give --with-pmix=DIR or --without-pmix.])])
])
