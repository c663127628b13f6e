device_sources += \
    src/mpid/channels/network.c \
    src/mpid/channels/network.h
