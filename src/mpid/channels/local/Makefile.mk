device_sources += \
    src/mpid/channels/local/connection.c \
    src/mpid/channels/local/connection.h \
    src/mpid/channels/local/listener.c \
    src/mpid/channels/local/listener.h \
    src/mpid/channels/local/local.c \
    src/mpid/channels/local/local.h \
    src/mpid/channels/local/ring.c \
    src/mpid/channels/local/ring.h
