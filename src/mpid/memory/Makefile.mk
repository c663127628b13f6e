device_sources += \
    src/mpid/channel_module.c \
    src/mpid/channel_module.h \
    src/mpid/memory/pages.c \
    src/mpid/memory/pages.h \
    src/mpid/memory/registry.c \
    src/mpid/memory/registry.h \
    src/mpid/memory/remote.c \
    src/mpid/network.c \
    src/mpid/network.h \
    src/mpid/stats.c \
    src/mpid/stats.h
