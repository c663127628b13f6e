noinst_LTLIBRARIES += libdevice.la
libdevice_la_SOURCES = $(device_sources)
libdevice_la_LIBADD = libutil.la -ldl

device_sources += \
    src/include/mpid.h \
    src/include/mpid_attr.h \
    src/include/mpid_buffer.h \
    src/include/mpid_core.h \
    src/include/mpid_endpoint.h \
    src/include/mpid_gpu.h \
    src/include/mpid_hang.h \
    src/include/mpid_launch.h \
    src/include/mpid_remote.h \
    src/include/mpid_shared.h \
    src/include/mpid_tool.h \
    src/include/mpid_types.h \
    src/include/mpir_process.h \
    src/mpid/channel.h \
    src/mpid/init.c

include src/mpid/core/Makefile.mk
include src/mpid/buffer/Makefile.mk
include src/mpid/node/Makefile.mk
include src/mpid/channels/Makefile.mk
include src/mpid/channels/shm/Makefile.mk
include src/mpid/channels/local/Makefile.mk
include src/mpid/channels/ucx/Makefile.mk
include src/mpid/match/Makefile.mk
include src/mpid/protocol/Makefile.mk
include src/mpid/wait/Makefile.mk
include src/mpid/services/Makefile.mk
include src/mpid/library.mk
