device_sources += \
    src/include/mpid_layout.h \
    src/mpid/layout/compile.c \
    src/mpid/layout/layout.h \
    src/mpid/layout/pack.c \
    src/mpid/layout/seek.c
