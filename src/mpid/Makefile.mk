noinst_LTLIBRARIES += libdevice.la
libdevice_la_SOURCES = $(device_sources)
libdevice_la_LIBADD = libutil.la -ldl

device_sources += \
    src/include/mpid.h \
    src/include/mpid_types.h \
    src/include/mpir_process.h \
    src/mpid/channel.h \
    src/mpid/error.c \
    src/mpid/settings.c \
    src/mpid/settings.def \
    src/mpid/settings.h

include src/mpid/attr/Makefile.mk
include src/mpid/channels/shm/Makefile.mk
include src/mpid/channels/ucx/Makefile.mk
include src/mpid/launch/Makefile.mk
include src/mpid/layout/Makefile.mk
include src/mpid/memory/Makefile.mk
