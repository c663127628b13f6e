device_sources += \
    src/include/mpid_launch.h \
    src/mpid/launch/blocks.c \
    src/mpid/launch/dynamic.c \
    src/mpid/launch/hardware.c \
    src/mpid/launch/launch.h
