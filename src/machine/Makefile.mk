util_sources += \
    src/machine/copy.c \
    src/machine/copy.h \
    src/machine/handoff.c \
    src/machine/handoff.h \
    src/machine/profile.c \
    src/machine/profile.h \
    src/machine/topology.c \
    src/machine/topology.h
