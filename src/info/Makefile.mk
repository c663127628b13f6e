bin_PROGRAMS += src/info/sluice-info
src_info_sluice_info_SOURCES = src/info/main.c src/machine/profile.c
src_info_sluice_info_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS)
src_info_sluice_info_LDADD = libsluice.la $(HWLOC_LIBS)
# It still finds the library after `make install prefix=...`.
src_info_sluice_info_LDFLAGS = -Wl,-rpath,'$$ORIGIN/../lib'
