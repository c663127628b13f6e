device_sources += \
    src/mpid/channels/shm/balance.c \
    src/mpid/channels/shm/deaths.c \
    src/mpid/channels/shm/direct.c \
    src/mpid/channels/shm/heap.c \
    src/mpid/channels/shm/lane.c \
    src/mpid/channels/shm/poll.c \
    src/mpid/channels/shm/segment.c \
    src/mpid/channels/shm/segment.h \
    src/mpid/channels/shm/send.c \
    src/mpid/channels/shm/shm.h \
    src/mpid/channels/shm/sleep.c \
    src/mpid/channels/shm/spill.c
