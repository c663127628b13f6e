bin_PROGRAMS += src/mpiexec/mpiexec
src_mpiexec_mpiexec_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS) \
    -DLIBDIR_FROM_BINDIR=\"$(call path_between,$(bindir),$(libdir))\"
src_mpiexec_mpiexec_LDADD = libutil.la $(HWLOC_LIBS)
src_mpiexec_mpiexec_SOURCES = \
    src/mpiexec/main.c \
    src/mpiexec/common/common.c src/mpiexec/common/common.h \
    src/mpiexec/dropin/dropin.c src/mpiexec/dropin/dropin.h \
    src/mpiexec/dropin/linkage.c src/mpiexec/dropin/linkage.h \
    src/mpiexec/failure/ending.c src/mpiexec/failure/ending.h \
    src/mpiexec/failure/verdict.c src/mpiexec/failure/verdict.h \
    src/mpiexec/handover/handover.c src/mpiexec/handover/handover.h \
    src/mpiexec/handover/hydra.c \
    src/mpiexec/handover/launchers.h \
    src/mpiexec/handover/prterun.c \
    src/mpiexec/handover/srun.c \
    src/mpiexec/handover/words.c src/mpiexec/handover/words.h \
    src/mpiexec/hang/report.c src/mpiexec/hang/report.h \
    src/mpiexec/hang/watch.c src/mpiexec/hang/watch.h \
    src/mpiexec/job/boards.c src/mpiexec/job/boards.h \
    src/mpiexec/job/connection.h \
    src/mpiexec/job/job.c src/mpiexec/job/job.h \
    src/mpiexec/job/sheets.c src/mpiexec/job/sheets.h \
    src/mpiexec/options/allocation.c src/mpiexec/options/allocation.h \
    src/mpiexec/options/config_file.c src/mpiexec/options/config_file.h \
    src/mpiexec/options/cpu_list.c src/mpiexec/options/cpu_list.h \
    src/mpiexec/options/foreign.c src/mpiexec/options/foreign.h \
    src/mpiexec/options/hosts.c src/mpiexec/options/hosts.h \
    src/mpiexec/options/options.c src/mpiexec/options/options.h \
    src/mpiexec/options/policy.c src/mpiexec/options/policy.h \
    src/mpiexec/options/program.c src/mpiexec/options/program.h \
    src/mpiexec/options/rank_file.c src/mpiexec/options/rank_file.h \
    src/mpiexec/options/streams.c src/mpiexec/options/streams.h \
    src/mpiexec/options/table.c src/mpiexec/options/table.h \
    src/mpiexec/options/text_file.c src/mpiexec/options/text_file.h \
    src/mpiexec/options/this_host.c src/mpiexec/options/this_host.h \
    src/mpiexec/options/use.c src/mpiexec/options/use.h \
    src/mpiexec/placement/cut.c src/mpiexec/placement/cut.h \
    src/mpiexec/placement/gpus.c src/mpiexec/placement/gpus.h \
    src/mpiexec/placement/group.c src/mpiexec/placement/group.h \
    src/mpiexec/placement/listed.c src/mpiexec/placement/listed.h \
    src/mpiexec/placement/placement.c src/mpiexec/placement/placement.h \
    src/mpiexec/placement/report.c \
    src/mpiexec/plan/create.c src/mpiexec/plan/create.h \
    src/mpiexec/plan/layout.c src/mpiexec/plan/layout.h \
    src/mpiexec/plan/plan.c src/mpiexec/plan/plan.h \
    src/mpiexec/processes/signals.c src/mpiexec/processes/signals.h \
    src/mpiexec/processes/status.c src/mpiexec/processes/status.h \
    src/mpiexec/processes/tree.c src/mpiexec/processes/tree.h \
    src/mpiexec/resources/blocks.c src/mpiexec/resources/blocks.h \
    src/mpiexec/resources/devices.c src/mpiexec/resources/devices.h \
    src/mpiexec/resources/drivers.c src/mpiexec/resources/drivers.h \
    src/mpiexec/resources/given_blocks.c src/mpiexec/resources/given_blocks.h \
    src/mpiexec/resources/machine.c src/mpiexec/resources/machine.h \
    src/mpiexec/resources/share.c src/mpiexec/resources/share.h \
    src/mpiexec/resources/visibility.c src/mpiexec/resources/visibility.h \
    src/mpiexec/run/aftermath.c src/mpiexec/run/aftermath.h \
    src/mpiexec/run/environment.c src/mpiexec/run/environment.h \
    src/mpiexec/run/process.c src/mpiexec/run/process.h \
    src/mpiexec/run/reaping.c src/mpiexec/run/reaping.h \
    src/mpiexec/run/session.c src/mpiexec/run/session.h \
    src/mpiexec/server/blocks.c \
    src/mpiexec/server/door.c \
    src/mpiexec/server/request.h \
    src/mpiexec/server/server.c src/mpiexec/server/server.h \
    src/mpiexec/server/singleton.c src/mpiexec/server/singleton.h \
    src/mpiexec/server/spawn.c \
    src/mpiexec/streams/destination.c src/mpiexec/streams/destination.h \
    src/mpiexec/streams/input.c src/mpiexec/streams/input.h \
    src/mpiexec/streams/loop.c src/mpiexec/streams/loop.h \
    src/mpiexec/streams/output.c src/mpiexec/streams/output.h \
    src/mpiexec/streams/pattern.c src/mpiexec/streams/pattern.h \
    src/mpiexec/streams/sink.c src/mpiexec/streams/sink.h

# It has LIBDIR_FROM_BINDIR. Named directly, the object would lose automake's own rule.
dropin_object = src/mpiexec/dropin/mpiexec-dropin.o
$(dropin_object): folders.stamp

man_MANS += src/mpiexec/mpiexec.1

install_hooks += install-mpirun
uninstall_hooks += uninstall-mpirun

install-mpirun:
	$(MKDIR_P) "$(DESTDIR)$(bindir)" "$(DESTDIR)$(man1dir)"
	ln -sf mpiexec "$(DESTDIR)$(bindir)/mpirun"
	ln -sf mpiexec.1 "$(DESTDIR)$(man1dir)/mpirun.1"

uninstall-mpirun:
	rm -f "$(DESTDIR)$(bindir)/mpirun" "$(DESTDIR)$(man1dir)/mpirun.1"
