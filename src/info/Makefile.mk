bin_PROGRAMS += src/info/sluice-info
src_info_sluice_info_SOURCES = src/info/main.c src/machine/profile.c
src_info_sluice_info_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS)
# Told of libsluice.la, libtool would add the prefix to the run path.
src_info_sluice_info_LDADD = $(HWLOC_LIBS)
src_info_sluice_info_LDFLAGS = -Wl,-rpath,'$$ORIGIN'/$(call path_between,$(bindir),$(libdir)) \
    -Wl,--push-state,--no-as-needed,.libs/libsluice.so,--pop-state
EXTRA_src_info_sluice_info_DEPENDENCIES = libsluice.la folders.stamp
man_MANS += src/info/sluice-info.1
