device_sources += \
    src/mpid/services/attr.c \
    src/mpid/services/blocks.c \
    src/mpid/services/comm.c \
    src/mpid/services/foreign.c \
    src/mpid/services/hardware.c \
    src/mpid/services/launch.h \
    src/mpid/services/pt2pt.c \
    src/mpid/services/qos.c \
    src/mpid/services/remote.c \
    src/mpid/services/site.c \
    src/mpid/services/spawn.c
