# The device as a library of its own, for people who write an MPI on it.
lib_LTLIBRARIES += libsluice.la
libsluice_la_SOURCES =
libsluice_la_LIBADD = libdevice.la
libsluice_la_LDFLAGS = -Wl,--version-script=$(srcdir)/src/mpid/exports.map -version-info 1:0:0
pkgconfig_DATA += sluice-device.pc
CLEANFILES += sluice-device.pc
install_hooks += install-device-headers
uninstall_hooks += uninstall-device-headers

sluice-device.pc: src/mpid/sluice-device.pc.in folders.stamp Makefile
	$(AM_V_GEN)$(call fill_template,$(pkgconfigdir)) $(srcdir)/src/mpid/sluice-device.pc.in >$@

install-device-headers:
	$(MKDIR_P) '$(DESTDIR)$(pkgincludedir)'
	$(INSTALL_HEADER) $(srcdir)/src/include/mpi[dr]*.h '$(DESTDIR)$(pkgincludedir)'

uninstall-device-headers:
	rm -f '$(DESTDIR)$(pkgincludedir)'/mpi[dr]*.h
