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
install_hooks += install-wrapper-pages
uninstall_hooks += uninstall-wrapper-pages
endif

# $(call fill_template,FOLDER), for a file that is installed there.
fill_template = \
    name=CC compiler='$(CC)' libraries=-lmpi abi=; \
    case $@ in *abi*) libraries=-lmpi_abi abi=sluice/abi ;; esac; \
    case $@ in *cxx* | *++ | *CC) name=CXX compiler='$(CXX)' ;; esac; \
    case $@ in mpif* | *fortran*) name=FC compiler='$(FC) $(MPIFORT_FLAGS)' \
        libraries='-lmpifort -lmpi' ;; esac; \
    sed -e "s|@LIBRARIES[@]|$$libraries|g" -e "s|@ABI_FOLDER[@]|$$abi|" \
        -e "s|@ABI_FLAG[@]|$${abi:+-I\$${includedir\}/$$abi }|" \
        -e "s|COMPILER_VARIABLE|$$name|" -e "s|@COMPILER[@]|$$compiler|" \
        -e "s|@TO_INCLUDEDIR[@]|$(call path_between,$(1),$(includedir))|" \
        -e "s|@TO_LIBDIR[@]|$(call path_between,$(1),$(libdir))|" \
        -e 's|@PROGRAM_FLAGS[@]|$(SLUICE_PROGRAM_FLAGS)|' -e 's|@VERSION[@]|$(VERSION)|'

mpicc mpicc_abi mpicxx mpicxx_abi $(cxx_names) $(fortran_wrappers): src/wrappers/mpicc.in folders.stamp Makefile
	$(AM_V_GEN)$(call fill_template,$(bindir)) $(srcdir)/src/wrappers/mpicc.in >$@ && chmod +x $@

sluice.pc sluice-abi.pc sluice-fortran.pc: src/wrappers/mpi.pc.in folders.stamp Makefile
	$(AM_V_GEN)$(call fill_template,$(pkgconfigdir)) $(srcdir)/src/wrappers/mpi.pc.in >$@

# One man page serves them all.
install-wrapper-pages:
	$(MKDIR_P) '$(DESTDIR)$(man1dir)'
	for name in $(bin_SCRIPTS); do \
	    $(INSTALL_DATA) $(srcdir)/src/wrappers/mpicc.1 '$(DESTDIR)$(man1dir)'/$$name.1 || exit; done

uninstall-wrapper-pages:
	rm -f $(bin_SCRIPTS:%='$(DESTDIR)$(man1dir)/%.1')
