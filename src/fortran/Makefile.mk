# libmpifort and Open MPI's libmpi_mpifh, which are C and need no Fortran compiler;
# and the modules, which do.
api_tables += maint/api/fortran.txt
vendor_sources += src/fortran/gpu_section.c src/fortran/gpu_section.h src/fortran/inside.c \
    src/generated/fortran.c
CLEANFILES += *.mod mpi_types.o module-mpi.o module-f08.o

fortran_sources = \
    src/fortran/addresses.h \
    src/fortran/callbacks.c \
    src/fortran/datarep.c \
    src/fortran/environment.c \
    src/fortran/foreign_modules.c \
    src/fortran/fortran.h \
    src/fortran/legacy.c \
    src/fortran/strings.c
fortran_link_flags = -Wl,--version-script=$(srcdir)/src/fortran/exports.map '-Wl,-rpath,$$ORIGIN'

if MPI_LAYER
if OPENMPI_ABI
openmpi_LTLIBRARIES += openmpi/libmpi_mpifh.la
openmpi_libmpi_mpifh_la_SOURCES = $(fortran_sources) src/generated/fortran/openmpi_entries.c
openmpi_libmpi_mpifh_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(generated)/openmpi
openmpi_libmpi_mpifh_la_LDFLAGS = $(fortran_link_flags) -version-info 40:0:0 \
    -Wl,openmpi/.libs/libmpi.so
EXTRA_openmpi_libmpi_mpifh_la_DEPENDENCIES = openmpi/libmpi.la
endif

if MPICH_ABI
lib_LTLIBRARIES += libmpifort.la
include_HEADERS += src/generated/fortran/mpif.h
libmpifort_la_SOURCES = $(fortran_sources) src/fortran/section.c src/fortran/section.h \
    src/generated/fortran/mpich_entries.c
libmpifort_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(generated)/mpich
# Told of libmpi.la, libtool would link again at install, and refuse `make install prefix=...`.
libmpifort_la_LDFLAGS = $(fortran_link_flags) -version-info 12:0:0 -Wl,.libs/libmpi.so
EXTRA_libmpifort_la_DEPENDENCIES = libmpi.la

if FORTRAN
libmpifort_la_LDFLAGS += -Wl,mpi_types.o
EXTRA_libmpifort_la_DEPENDENCIES += mpi_types.o
noinst_DATA += module-mpi.o module-f08.o
nodist_include_HEADERS += mpi.mod mpi_f08.mod sluice_mpi_types.mod
endif
endif
endif

# A compiler leaves an unchanged .mod file alone, so the objects stand for them.
compile_fortran = $(AM_V_GEN)$(FC) $(FCFLAGS) -fPIC -c -o $@

mpi_types.o: $(generated)/stamp
	$(compile_fortran) $(generated)/fortran/mpi_types.f90
module-mpi.o: mpi_types.o
	$(compile_fortran) $(generated)/fortran/mpi.f90
module-f08.o: mpi_types.o
	$(compile_fortran) $(generated)/fortran/$(F08_SOURCE)

sluice_mpi_types.mod: mpi_types.o ;
mpi.mod: module-mpi.o ;
mpi_f08.mod: module-f08.o ;
