device_sources += \
    src/mpid/memory/pages.c \
    src/mpid/memory/pages.h \
    src/mpid/memory/registry.c \
    src/mpid/memory/registry.h \
    src/mpid/memory/remote.c \
    src/mpid/memory/snapshot.c \
    src/mpid/memory/snapshot.h
