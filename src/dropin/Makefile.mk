# In sluice/mpich and sluice/openmpi, a library for each name by which binaries ask for that MPI. No
# loader searches there unless told to. In sluice/dropin, the auditor that tells it, and its files.
api_tables += maint/api/dropin.txt
vendor_sources += src/dropin/extensions.c src/generated/dropin.c

mpichdir = $(pkglibdir)/mpich
dropindir = $(pkglibdir)/dropin
mpich_stand_ins = libmpich.so.12 libmpichcxx.so.12 libmpichfort.so.12 libmpicxx.so.12
openmpi_stand_ins = libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40
dropin_DATA =
CLEANFILES += $(mpich_stand_ins) $(openmpi_stand_ins) $(dropin_DATA)

if MPI_LAYER
dropin_DATA += auditor.so

if MPICH_ABI
mpich_DATA = $(mpich_stand_ins)
dropin_DATA += mpich.so mpich.symbols
install_hooks += install-dropin-links
uninstall_hooks += uninstall-dropin-links
endif

if STANDARD_ABI
dropin_DATA += standard.so standard.symbols
endif

if OPENMPI_ABI
openmpi_DATA = $(openmpi_stand_ins)
dropin_DATA += openmpi.so openmpi.symbols
openmpi_LTLIBRARIES += openmpi/libmpi_cxx.la
openmpi_libmpi_cxx_la_SOURCES = src/dropin/openmpi_cxx.c
openmpi_libmpi_cxx_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(generated)/openmpi
openmpi_libmpi_cxx_la_LDFLAGS = -version-info 40:0:0 -Wl,openmpi/.libs/libmpi.so '-Wl,-rpath,$$ORIGIN'
EXTRA_openmpi_libmpi_cxx_la_DEPENDENCIES = openmpi/libmpi.la
endif
endif

# A stand-in is empty, and has only a soname and a need for the library of its first prerequisite.
library_of = $(join $(dir $(1)),$(patsubst %.la,.libs/%.so,$(notdir $(1))))
link_stand_in = $(AM_V_GEN)$(CC) $(LDFLAGS) -shared -nostdlib -o $@ -Wl,-soname,$@ \
    -Wl,--no-as-needed $(call library_of,$<)

libmpich.so.12 libmpichcxx.so.12 libmpicxx.so.12 mpich.so: libmpi.la
	$(link_stand_in) -Wl,-rpath,'$$ORIGIN/../..'
libmpichfort.so.12: libmpifort.la
	$(link_stand_in) -Wl,-rpath,'$$ORIGIN/../..'
$(openmpi_stand_ins): openmpi/libmpi_mpifh.la
	$(link_stand_in) -Wl,-rpath,'$$ORIGIN'
standard.so: libmpi_abi.la
	$(link_stand_in)
openmpi.so: openmpi/libmpi.la
	$(link_stand_in)

# What an ABI's libraries export, for imports.c: a name a line, after an empty one.
list_symbols = $(AM_V_GEN)$(NM) -D --defined-only $(call library_of,$^) >$@.all && \
    $(AWK) 'BEGIN { print "" } NF == 3 && $$3 !~ /^p?mpir?_/ { print $$3 }' $@.all >$@ && rm $@.all

mpich.symbols: libmpi.la libmpifort.la
	$(list_symbols)
standard.symbols: libmpi_abi.la
	$(list_symbols)
openmpi.symbols: openmpi/libmpi.la openmpi/libmpi_mpifh.la openmpi/libmpi_cxx.la
	$(list_symbols)

# It goes into any program, and so is built without the sanitizers that the rest may have.
auditor.so: src/dropin/auditor.c src/dropin/imports.c src/dropin/imports.h src/dropin/libraries.h
	$(AM_V_GEN)$(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(filter -std=% -W%,$(SLUICE_CFLAGS)) \
	    $(filter-out -fsanitize=%,$(CFLAGS) $(LDFLAGS)) -fPIC -shared -o $@ $(filter %.c,$^) -ldl

install-dropin-links:
	$(MKDIR_P) '$(DESTDIR)$(mpichdir)'
	ln -sf ../../libmpi.so.12 ../../libmpifort.so.12 '$(DESTDIR)$(mpichdir)'

uninstall-dropin-links:
	rm -f '$(DESTDIR)$(mpichdir)/libmpi.so.12' '$(DESTDIR)$(mpichdir)/libmpifort.so.12'
