device_sources += \
    src/mpid/match/index.c \
    src/mpid/match/index.h \
    src/mpid/match/match.c \
    src/mpid/match/match.h \
    src/mpid/match/message.c \
    src/mpid/match/message.h
