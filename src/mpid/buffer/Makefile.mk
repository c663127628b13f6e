device_sources += \
    src/mpid/buffer/between_cores.c \
    src/mpid/buffer/compile.c \
    src/mpid/buffer/cuda/driver.h \
    src/mpid/buffer/gpu.c \
    src/mpid/buffer/layout.h \
    src/mpid/buffer/pack.c \
    src/mpid/buffer/pages.c \
    src/mpid/buffer/pages.h \
    src/mpid/buffer/registry.c \
    src/mpid/buffer/registry.h \
    src/mpid/buffer/seek.c
