device_sources += \
    src/mpid/launch/blocks.c \
    src/mpid/launch/dynamic.c \
    src/mpid/launch/hardware.c \
    src/mpid/launch/launch.h
