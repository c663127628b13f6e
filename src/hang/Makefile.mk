# Finding and reporting hangs. mpiexec and the ranks share the first part.
util_sources += \
    src/hang/causes.c \
    src/hang/causes.h \
    src/hang/entry.c \
    src/hang/entry.h \
    src/hang/judge.c \
    src/hang/judge.h

device_sources += \
    src/hang/census.c \
    src/hang/census.h \
    src/hang/process.c \
    src/hang/process.h
