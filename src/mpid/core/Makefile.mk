device_sources += \
    src/mpid/core/channel_choice.c \
    src/mpid/core/channel_choice.h \
    src/mpid/core/comm.c \
    src/mpid/core/comm.h \
    src/mpid/core/device.h \
    src/mpid/core/endpoint.c \
    src/mpid/core/endpoint.h \
    src/mpid/core/error.c \
    src/mpid/core/error.h \
    src/mpid/core/peer.c \
    src/mpid/core/peer.h \
    src/mpid/core/settings.c \
    src/mpid/core/settings.def \
    src/mpid/core/settings.h \
    src/mpid/core/stats.c \
    src/mpid/core/stats.h \
    src/mpid/core/transfer.c \
    src/mpid/core/transfer.h
