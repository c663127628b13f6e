device_sources += \
    src/mpid/wait/account.c \
    src/mpid/wait/account.h \
    src/mpid/wait/awaited.c \
    src/mpid/wait/awaited.h \
    src/mpid/wait/balance.c \
    src/mpid/wait/balance.h \
    src/mpid/wait/caller.c \
    src/mpid/wait/caller.h \
    src/mpid/wait/death.c \
    src/mpid/wait/death.h \
    src/mpid/wait/ending.c \
    src/mpid/wait/ending.h \
    src/mpid/wait/lock.c \
    src/mpid/wait/lock.h \
    src/mpid/wait/progress.c \
    src/mpid/wait/progress.h \
    src/mpid/wait/progress_thread.c \
    src/mpid/wait/sleep.c \
    src/mpid/wait/sleep.h \
    src/mpid/wait/stall.c \
    src/mpid/wait/stall.h \
    src/mpid/wait/wait.c
