# The report of --profile and --trace, which mpiexec or rank 0 makes from the ranks' sheets.
util_sources += \
    src/profile/blame.c \
    src/profile/blame.h \
    src/profile/report.c \
    src/profile/report.h \
    src/profile/screen.c \
    src/profile/screen.h \
    src/profile/summary.c \
    src/profile/summary.h \
    src/profile/trace.c \
    src/profile/trace.h
