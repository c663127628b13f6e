include src/mpi/attr/Makefile.mk
include src/mpi/binding/Makefile.mk
include src/mpi/block/Makefile.mk
include src/mpi/check/Makefile.mk
include src/mpi/coll/Makefile.mk
include src/mpi/comm/Makefile.mk
include src/mpi/construct/Makefile.mk
include src/mpi/core/Makefile.mk
include src/mpi/datatype/Makefile.mk
include src/mpi/dynamic/Makefile.mk
include src/mpi/errhan/Makefile.mk
include src/mpi/group/Makefile.mk
include src/mpi/info/Makefile.mk
include src/mpi/init/Makefile.mk
include src/mpi/io/Makefile.mk
include src/mpi/op/Makefile.mk
include src/mpi/profile/Makefile.mk
include src/mpi/pt2pt/Makefile.mk
include src/mpi/request/Makefile.mk
include src/mpi/rma/Makefile.mk
include src/mpi/tool/Makefile.mk
include src/mpi/topo/Makefile.mk
include src/mpi/watch/Makefile.mk

# Like configure itself, the generated files live in the source tree and ship with a release.
generated = $(srcdir)/src/generated
generator = \
    maint/constants.txt \
    maint/fortran/mpi.f90.in \
    maint/fortran/mpi_f08.f90.in \
    maint/fortran/mpi_types.f90.in \
    maint/fortran/mpif.h.in \
    maint/fortran/routines.txt \
    maint/fortran/variables.in \
    maint/generate \
    maint/generator/arguments.py \
    maint/generator/bindings.py \
    maint/generator/checking.py \
    maint/generator/fortran/constants.py \
    maint/generator/fortran/entries.py \
    maint/generator/fortran/files.py \
    maint/generator/fortran/interfaces.py \
    maint/generator/fortran/routines.py \
    maint/generator/headers.py \
    maint/generator/kinds.py \
    maint/generator/locking.py \
    maint/generator/profiling.py \
    maint/generator/signatures.py \
    maint/generator/tables.py \
    maint/generator/watching.py \
    maint/mpi.h.in

$(generated)/stamp: $(generator) $(api_tables)
	$(AM_V_GEN)$(PYTHON) -B $(srcdir)/maint/generate $(generated) && touch $@

mpi_link_flags = -Wl,--version-script=$(srcdir)/src/mpi/exports.map
openmpidir = $(pkglibdir)/openmpi
openmpi_LTLIBRARIES =

if MPI_LAYER
BUILT_SOURCES += $(generated)/stamp
noinst_LTLIBRARIES += libneutral.la
libneutral_la_SOURCES = $(neutral_sources)

if MPICH_ABI
lib_LTLIBRARIES += libmpi.la
libmpi_la_SOURCES = $(mpi_sources) $(vendor_sources)
libmpi_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(generated)/mpich
libmpi_la_LIBADD = libneutral.la libdevice.la
libmpi_la_LDFLAGS = $(mpi_link_flags) -version-info 12:0:0
include_HEADERS += src/generated/mpich/mpi.h
endif

if STANDARD_ABI
lib_LTLIBRARIES += libmpi_abi.la
libmpi_abi_la_SOURCES = $(mpi_sources)
libmpi_abi_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(generated)/standard
libmpi_abi_la_LIBADD = libneutral.la libdevice.la
libmpi_abi_la_LDFLAGS = $(mpi_link_flags) -version-info 1:0:0
abiincludedir = $(pkgincludedir)/abi
abiinclude_HEADERS = src/generated/standard/mpi.h
endif

# It is installed where no loader looks, or it would take the place of a system's Open MPI.
if OPENMPI_ABI
openmpi_LTLIBRARIES += openmpi/libmpi.la
openmpi_libmpi_la_SOURCES = $(mpi_sources) $(vendor_sources) src/dropin/openmpi.c
openmpi_libmpi_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(generated)/openmpi
openmpi_libmpi_la_LIBADD = libneutral.la libdevice.la
openmpi_libmpi_la_LDFLAGS = $(mpi_link_flags) -version-info 40:0:0
endif
endif
