# The compiler wrappers and pkg-config files, for each ABI.
# Meson tries every name, and takes the MPI with the highest version.
cxx_names = mpic++ mpiCC
fortran_wrappers = mpifort mpif77 mpif90
CLEANFILES += mpicc mpicc_abi mpicxx mpicxx_abi $(cxx_names) $(fortran_wrappers)
CLEANFILES += sluice.pc sluice-abi.pc sluice-fortran.pc

if MPI_LAYER
if MPICH_ABI
bin_SCRIPTS += mpicc mpicxx $(cxx_names)
pkgconfig_DATA += sluice.pc sluice-fortran.pc
if FORTRAN
bin_SCRIPTS += $(fortran_wrappers)
endif
endif
if STANDARD_ABI
bin_SCRIPTS += mpicc_abi mpicxx_abi
pkgconfig_DATA += sluice-abi.pc
endif
endif

fill_template = \
    name=CC compiler='$(CC)' libraries=-lmpi abi=; \
    case $@ in *abi*) libraries=-lmpi_abi abi='$(pkgincludedir)/abi' ;; esac; \
    case $@ in *cxx* | *++ | *CC) name=CXX compiler='$(CXX)' ;; esac; \
    case $@ in mpif* | *fortran*) name=FC compiler='$(FC) $(MPIFORT_FLAGS)' \
        libraries='-lmpifort -lmpi' ;; esac; \
    sed -e "s|@LIBRARIES[@]|$$libraries|g" -e "s|@abi_includedir[@]|$$abi|" \
        -e "s|@abi_include_flag[@]|$${abi:+-I$$abi}|" \
        -e "s|COMPILER_VARIABLE|$$name|" -e "s|@COMPILER[@]|$$compiler|" \
        -e 's|@includedir[@]|$(includedir)|' -e 's|@libdir[@]|$(libdir)|' \
        -e 's|@PROGRAM_FLAGS[@]|$(SLUICE_PROGRAM_FLAGS)|' -e 's|@VERSION[@]|$(VERSION)|'

mpicc mpicc_abi mpicxx mpicxx_abi $(cxx_names) $(fortran_wrappers): src/wrappers/mpicc.in folders.stamp Makefile
	$(AM_V_GEN)$(fill_template) $(srcdir)/src/wrappers/mpicc.in >$@ && chmod +x $@

sluice.pc sluice-abi.pc sluice-fortran.pc: src/wrappers/mpi.pc.in folders.stamp Makefile
	$(AM_V_GEN)$(fill_template) $(srcdir)/src/wrappers/mpi.pc.in >$@
