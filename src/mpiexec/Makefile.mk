bin_PROGRAMS += src/mpiexec/mpiexec
src_mpiexec_mpiexec_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS)
src_mpiexec_mpiexec_LDADD = libutil.la $(HWLOC_LIBS)
src_mpiexec_mpiexec_SOURCES = \
    src/mpiexec/blocks.c src/mpiexec/blocks.h \
    src/mpiexec/common.c src/mpiexec/common.h \
    src/mpiexec/config_file.c src/mpiexec/config_file.h \
    src/mpiexec/devices.c src/mpiexec/devices.h \
    src/mpiexec/environment.c src/mpiexec/environment.h \
    src/mpiexec/handover.c src/mpiexec/handover.h \
    src/mpiexec/hosts.c src/mpiexec/hosts.h \
    src/mpiexec/job.c src/mpiexec/job.h \
    src/mpiexec/launchers.c src/mpiexec/launchers.h \
    src/mpiexec/layout.c src/mpiexec/layout.h \
    src/mpiexec/loop.c src/mpiexec/loop.h \
    src/mpiexec/machine.c src/mpiexec/machine.h \
    src/mpiexec/main.c \
    src/mpiexec/options.c src/mpiexec/options.h \
    src/mpiexec/output.c src/mpiexec/output.h \
    src/mpiexec/placement.c src/mpiexec/placement.h \
    src/mpiexec/placement_report.c \
    src/mpiexec/policy.c src/mpiexec/policy.h \
    src/mpiexec/process.c src/mpiexec/process.h \
    src/mpiexec/program.c src/mpiexec/program.h \
    src/mpiexec/request.h \
    src/mpiexec/server.c src/mpiexec/server.h \
    src/mpiexec/server_blocks.c \
    src/mpiexec/server_spawn.c \
    src/mpiexec/session.c src/mpiexec/session.h \
    src/mpiexec/share.c src/mpiexec/share.h \
    src/mpiexec/sink.c src/mpiexec/sink.h \
    src/mpiexec/text_file.c src/mpiexec/text_file.h

man_MANS += src/mpiexec/mpiexec.1
EXTRA_DIST += src/mpiexec/mpiexec.1

install_hooks += install-mpirun
uninstall_hooks += uninstall-mpirun

install-mpirun:
	$(MKDIR_P) "$(DESTDIR)$(bindir)"
	ln -sf mpiexec "$(DESTDIR)$(bindir)/mpirun"

uninstall-mpirun:
	rm -f "$(DESTDIR)$(bindir)/mpirun"
