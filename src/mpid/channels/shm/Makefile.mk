device_sources += \
    src/mpid/channels/shm/area.c \
    src/mpid/channels/shm/area.h \
    src/mpid/channels/shm/close.c \
    src/mpid/channels/shm/lane.c \
    src/mpid/channels/shm/poll.c \
    src/mpid/channels/shm/send.c \
    src/mpid/channels/shm/shm.h \
    src/mpid/channels/shm/spill.c
