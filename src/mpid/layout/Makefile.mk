device_sources += \
    src/mpid/layout/compile.c \
    src/mpid/layout/layout.h \
    src/mpid/layout/pack.c \
    src/mpid/layout/seek.c
