# One build for the whole tree. The Makefile.mk of each folder adds its files to these lists.
util_sources =
device_sources =
# The MPI layer is compiled once for each ABI, but for the parts that use nothing of mpi.h.
mpi_sources =
neutral_sources =
# What only the library with MPICH's ABI has.
mpich_sources =
api_tables =
install_hooks =
uninstall_hooks =

bin_PROGRAMS =
bin_SCRIPTS =
include_HEADERS =
nodist_include_HEADERS =
noinst_DATA =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
pkglib_LTLIBRARIES =
man_MANS =
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy bench docs examples maint test

ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src
# Version scripts hide all but the public names, so calls inside a library need no indirection.
AM_CFLAGS = $(SLUICE_CFLAGS) -pthread -fno-semantic-interposition

include src/util/Makefile.mk
include src/pmi/Makefile.mk
include src/mpid/Makefile.mk
include src/mpiexec/Makefile.mk
include src/info/Makefile.mk
include src/mpi/Makefile.mk
include src/fortran/Makefile.mk
include src/dropin/Makefile.mk
include src/wrappers/Makefile.mk

install-data-hook: $(install_hooks)
uninstall-hook: $(uninstall_hooks)

.PHONY: private-install bench
private-install:
	$(MAKE) $(AM_MAKEFLAGS) install DESTDIR= prefix='$(abs_builddir)/_check'

bench: private-install
	$(PYTHON) $(srcdir)/bench/run --prefix _check --svg sweep.svg $(BENCH_FLAGS)

check-local: private-install
	$(PYTHON) $(srcdir)/test/run --quick --prefix _check

clean-local:
	rm -rf _check sweep.svg
