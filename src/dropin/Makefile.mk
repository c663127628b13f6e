# A folder with a library for each name by which binaries ask for MPICH. No loader searches it
# unless told to. Two are links; the others are empty, and have only a soname and a need for ours.
api_tables += maint/api/dropin.txt
mpich_sources += src/dropin/extensions.c src/generated/dropin.c

dropindir = $(pkglibdir)/mpich
stand_ins = libmpich.so.12 libmpichcxx.so.12 libmpichfort.so.12 libmpicxx.so.12
CLEANFILES += $(stand_ins)

if MPI_LAYER
if MPICH_ABI
dropin_DATA = $(stand_ins)
install_hooks += install-dropin-links
uninstall_hooks += uninstall-dropin-links
endif
endif

$(stand_ins): libmpi.la libmpifort.la
	$(AM_V_GEN)case $@ in *fort*) real=mpifort ;; *) real=mpi ;; esac; \
	$(CC) $(LDFLAGS) -shared -nostdlib -o $@ -Wl,-soname,$@ -Wl,-rpath,'$$ORIGIN/../..' \
	    -Wl,--no-as-needed .libs/lib$$real.so

install-dropin-links:
	$(MKDIR_P) '$(DESTDIR)$(dropindir)'
	ln -sf ../../libmpi.so.12 ../../libmpifort.so.12 '$(DESTDIR)$(dropindir)'

uninstall-dropin-links:
	rm -f '$(DESTDIR)$(dropindir)/libmpi.so.12' '$(DESTDIR)$(dropindir)/libmpifort.so.12'
