device_sources += \
    src/mpid/buffer/between_cores.c \
    src/mpid/buffer/compile.c \
    src/mpid/buffer/layout.h \
    src/mpid/buffer/pack.c \
    src/mpid/buffer/seek.c
