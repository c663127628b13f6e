if WITH_UCX
pkglib_LTLIBRARIES += ucx.la
ucx_la_SOURCES = \
    src/mpid/channels/ucx/access.c \
    src/mpid/channels/ucx/burst.c \
    src/mpid/channels/ucx/context.c \
    src/mpid/channels/ucx/courier.c \
    src/mpid/channels/ucx/fetch.c \
    src/mpid/channels/ucx/link.c \
    src/mpid/channels/ucx/log.c \
    src/mpid/channels/ucx/operation.c \
    src/mpid/channels/ucx/pin.c \
    src/mpid/channels/ucx/receive.c \
    src/mpid/channels/ucx/region.c \
    src/mpid/channels/ucx/send.c \
    src/mpid/channels/ucx/transport.c \
    src/mpid/channels/ucx/ucx.h \
    src/mpid/channels/ucx/unmapping.c \
    src/mpid/channels/ucx/worker.c \
    src/util/mapping.c \
    src/util/text.c
ucx_la_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CFLAGS)
ucx_la_LIBADD = $(UCX_LIBS)
ucx_la_LDFLAGS = -module -avoid-version -export-symbols-regex '^sluice_channel_'
endif
