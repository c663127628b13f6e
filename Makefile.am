# One build for the whole tree. The Makefile.mk of each folder adds its files to these lists.
util_sources =
device_sources =
# The MPI layer is compiled once for each ABI, but for the parts that use nothing of mpi.h.
mpi_sources =
neutral_sources =
# What the libraries with MPICH's and Open MPI's ABIs have, and the standard one has not.
vendor_sources =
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
EXTRA_DIST = .clang-format .clang-tidy m4/quantity.awk $(wildcard $(srcdir)/*.md $(srcdir)/LICENSE)

ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src
# Version scripts hide all but the public names, so calls inside a library need no indirection.
AM_CFLAGS = $(SLUICE_CFLAGS) -pthread -fno-semantic-interposition

include src/util/Makefile.mk
include src/machine/Makefile.mk
include src/wire/Makefile.mk
include src/pmi/Makefile.mk
include src/mpid/Makefile.mk
include src/mpiexec/Makefile.mk
include src/info/Makefile.mk
include src/mpi/Makefile.mk
include src/fortran/Makefile.mk
include src/dropin/Makefile.mk
include src/wrappers/Makefile.mk

# A prerequisite of the files that name these folders, which `make install prefix=...` changes.
install_folders = $(bindir) $(includedir) $(libdir)
folders.stamp: always
	@echo '$(install_folders)' | cmp -s - $@ || echo '$(install_folders)' >$@
.PHONY: always
CLEANFILES += folders.stamp

install-data-hook: $(install_hooks)
uninstall-hook: $(uninstall_hooks)

# Whole folders, so that no list of files can fall behind; without what a build in them leaves.
not_shipped = *.o *.lo *.la .deps .libs .dirstamp __pycache__ *~ $(bin_PROGRAMS)
dist-hook:
	tar -C $(srcdir) -cf - $(not_shipped:%=--exclude='%') bench docs examples maint src test | \
	    tar -C $(distdir) -xf -

# For the tests and benchmarks. Each folder is named, since configure may have moved any.
private_prefix = $(abs_builddir)/_check
.PHONY: private-install bench
private-install:
	$(MAKE) $(AM_MAKEFLAGS) install DESTDIR= bindir='$(private_prefix)/bin' \
	    libdir='$(private_prefix)/lib' includedir='$(private_prefix)/include' \
	    mandir='$(private_prefix)/man'

bench: private-install
	$(PYTHON) $(srcdir)/bench/run --prefix _check --svg leads.svg --table times.txt $(BENCH_FLAGS)

CHECK_FLAGS = --quick
check-local: private-install
	$(PYTHON) $(srcdir)/test/run --prefix _check $(CHECK_FLAGS)

clean-local:
	rm -rf _check leads.svg times.txt
