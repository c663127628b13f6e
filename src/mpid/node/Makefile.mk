device_sources += \
    src/mpid/node/alloc_mem.c \
    src/mpid/node/alloc_mem.h \
    src/mpid/node/gpu_share.c \
    src/mpid/node/gpu_share.h \
    src/mpid/node/heap.c \
    src/mpid/node/heap.h \
    src/mpid/node/kernel_copy.c \
    src/mpid/node/kernel_copy.h \
    src/mpid/node/life.c \
    src/mpid/node/life.h \
    src/mpid/node/node.c \
    src/mpid/node/node.h \
    src/mpid/node/snapshot.c \
    src/mpid/node/snapshot.h \
    src/mpid/node/wake.c \
    src/mpid/node/wake.h
