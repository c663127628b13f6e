# The compiler wrappers and pkg-config files, for each ABI.
EXTRA_DIST += src/wrappers/mpi.pc.in src/wrappers/mpicc.in
CLEANFILES += mpicc mpicc_abi mpicxx mpicxx_abi sluice.pc sluice-abi.pc wrapper-paths

if MPI_LAYER
if MPICH_ABI
bin_SCRIPTS += mpicc mpicxx
pkgconfig_DATA += sluice.pc
endif
if STANDARD_ABI
bin_SCRIPTS += mpicc_abi mpicxx_abi
pkgconfig_DATA += sluice-abi.pc
endif
endif

# Changes when the folders do, as with `make install prefix=...`.
wrapper-paths: always
	@echo '$(includedir) $(libdir)' | cmp -s - $@ || echo '$(includedir) $(libdir)' >$@
.PHONY: always

fill_template = \
    case $@ in *abi*) library=mpi_abi abi='$(pkgincludedir)/abi' ;; *) library=mpi abi= ;; esac; \
    case $@ in *cxx*) name=CXX compiler='$(CXX)' ;; *) name=CC compiler='$(CC)' ;; esac; \
    sed -e "s|@LIBRARY[@]|$$library|g" -e "s|@abi_includedir[@]|$$abi|" \
        -e "s|@abi_include_flag[@]|$${abi:+-I$$abi}|" \
        -e "s|COMPILER_VARIABLE|$$name|" -e "s|@COMPILER[@]|$$compiler|" \
        -e 's|@includedir[@]|$(includedir)|' -e 's|@libdir[@]|$(libdir)|' \
        -e 's|@PROGRAM_FLAGS[@]|$(SLUICE_PROGRAM_FLAGS)|' -e 's|@VERSION[@]|$(VERSION)|'

mpicc mpicc_abi mpicxx mpicxx_abi: src/wrappers/mpicc.in wrapper-paths Makefile
	$(AM_V_GEN)$(fill_template) $(srcdir)/src/wrappers/mpicc.in >$@ && chmod +x $@

sluice.pc sluice-abi.pc: src/wrappers/mpi.pc.in wrapper-paths Makefile
	$(AM_V_GEN)$(fill_template) $(srcdir)/src/wrappers/mpi.pc.in >$@
