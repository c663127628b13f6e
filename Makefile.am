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
EXTRA_DIST = .clang-format .clang-tidy .gitignore m4/quantity.awk \
    $(wildcard $(srcdir)/*.md $(srcdir)/LICENSE)

ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src
# Version scripts hide all but the public names, so calls inside a library need no indirection.
AM_CFLAGS = $(SLUICE_CFLAGS) -pthread -fno-semantic-interposition

include src/util/Makefile.mk
include src/machine/Makefile.mk
include src/wire/Makefile.mk
include src/profile/Makefile.mk
include src/pmi/Makefile.mk
include src/hang/Makefile.mk
include src/mpid/Makefile.mk
include src/mpiexec/Makefile.mk
include src/info/Makefile.mk
include src/mpi/Makefile.mk
include src/fortran/Makefile.mk
include src/dropin/Makefile.mk
include src/wrappers/Makefile.mk
include src/shell/Makefile.mk

# $(call path_between,FROM,TO), for a recipe. Installed files find each other by such paths alone, so
# that a prefix can be moved.
path_between = $$(realpath -m --relative-to='$(1)' '$(2)')

# A prerequisite of the files that hold such a path, which `make install libdir=...` changes.
install_paths = $(foreach folder,bindir includedir pkgconfigdir moduledir, \
    $(call path_between,$(libdir),$($(folder))) $(call path_between,$($(folder)),$(libdir)))
folders.stamp: always
	@paths="$(install_paths)"; echo "$$paths" | cmp -s - $@ || echo "$$paths" >$@
.PHONY: always
CLEANFILES += folders.stamp

# libtool's .la files name the prefix, and only `make uninstall` has a use for them. So they are taken
# out again, and that reads the names of each library from the copy in the build.
remove_la_files = rm -f $(addprefix '$(DESTDIR)$(1)'/,$(notdir $(2)))
remove_libraries = for la in $(2); do (. ./$$la && \
    for name in $$library_names; do rm -f '$(DESTDIR)$(1)'/$$name; done) || exit; done

install-exec-hook:
	$(call remove_la_files,$(libdir),$(lib_LTLIBRARIES))
	$(call remove_la_files,$(pkglibdir),$(pkglib_LTLIBRARIES))
install-data-hook: $(install_hooks)
	$(call remove_la_files,$(openmpidir),$(openmpi_LTLIBRARIES))
uninstall-hook: $(uninstall_hooks) all
	$(call remove_libraries,$(libdir),$(lib_LTLIBRARIES))
	$(call remove_libraries,$(pkglibdir),$(pkglib_LTLIBRARIES))
	$(call remove_libraries,$(openmpidir),$(openmpi_LTLIBRARIES))

# Whole folders, so that no list of files can fall behind; without what a build in them leaves.
not_shipped = *.o *.lo *.la .deps .libs .dirstamp __pycache__ *~ $(bin_PROGRAMS)
dist-hook:
	tar -C $(srcdir) -cf - $(not_shipped:%=--exclude='%') .ci bench docs examples maint src test | \
	    tar -C $(distdir) -xf -

# For the tests and benchmarks. Each folder is named, since configure may have moved any.
private_prefix = $(abs_builddir)/_check
.PHONY: private-install bench recheck
private-install:
	$(MAKE) $(AM_MAKEFLAGS) install DESTDIR= bindir='$(private_prefix)/bin' \
	    libdir='$(private_prefix)/lib' includedir='$(private_prefix)/include' \
	    mandir='$(private_prefix)/share/man' datadir='$(private_prefix)/share'

bench: private-install
	$(PYTHON) $(srcdir)/bench/run --prefix _check --svg leads.svg --table times.txt $(BENCH_FLAGS)

CHECK_FLAGS = --quick
check-local: private-install
	$(PYTHON) $(srcdir)/test/run --prefix _check --logs _logs $(CHECK_FLAGS)

recheck: private-install
	$(PYTHON) $(srcdir)/test/run --prefix _check --logs _logs --failed

clean-local:
	rm -rf _check _logs leads.svg times.txt
