noinst_LTLIBRARIES += libdevice.la
libdevice_la_SOURCES = $(device_sources)
libdevice_la_LIBADD = libutil.la -ldl

device_sources += \
    src/include/mpid.h \
    src/include/mpid_attr.h \
    src/include/mpid_buffer.h \
    src/include/mpid_core.h \
    src/include/mpid_endpoint.h \
    src/include/mpid_hang.h \
    src/include/mpid_launch.h \
    src/include/mpid_remote.h \
    src/include/mpid_shared.h \
    src/include/mpid_tool.h \
    src/include/mpid_types.h \
    src/include/mpir_process.h \
    src/mpid/alloc_mem.c \
    src/mpid/alloc_mem.h \
    src/mpid/channel.h \
    src/mpid/channel_module.c \
    src/mpid/channel_module.h \
    src/mpid/claim.h \
    src/mpid/comm.c \
    src/mpid/comm.h \
    src/mpid/credit.c \
    src/mpid/credit.h \
    src/mpid/error.c src/mpid/error.h \
    src/mpid/failure.c \
    src/mpid/failure.h \
    src/mpid/foreign.c \
    src/mpid/host.c \
    src/mpid/index.c \
    src/mpid/index.h \
    src/mpid/init.c \
    src/mpid/lock.c \
    src/mpid/lock.h \
    src/mpid/match.c \
    src/mpid/match.h \
    src/mpid/message.c \
    src/mpid/network.c \
    src/mpid/network.h \
    src/mpid/outbox.c \
    src/mpid/outbox.h \
    src/mpid/packet.h \
    src/mpid/peer.c \
    src/mpid/peer.h \
    src/mpid/place.c \
    src/mpid/place.h \
    src/mpid/progress.c \
    src/mpid/progress.h \
    src/mpid/progress_thread.c \
    src/mpid/pt2pt.c \
    src/mpid/pull.c \
    src/mpid/pull.h \
    src/mpid/receive.c \
    src/mpid/receive.h \
    src/mpid/request.c \
    src/mpid/request.h \
    src/mpid/self.c \
    src/mpid/self.h \
    src/mpid/send.c \
    src/mpid/send.h \
    src/mpid/settings.c \
    src/mpid/settings.def \
    src/mpid/settings.h \
    src/mpid/site.c \
    src/mpid/sleep.c \
    src/mpid/sleep.h \
    src/mpid/stats.c \
    src/mpid/stats.h \
    src/mpid/wait.c

include src/mpid/attr/Makefile.mk
include src/mpid/channels/local/Makefile.mk
include src/mpid/channels/shm/Makefile.mk
include src/mpid/channels/ucx/Makefile.mk
include src/mpid/hang/Makefile.mk
include src/mpid/launch/Makefile.mk
include src/mpid/buffer/Makefile.mk
include src/mpid/memory/Makefile.mk
include src/mpid/library.mk
