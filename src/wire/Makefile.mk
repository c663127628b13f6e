# What ranks and mpiexec share.
util_sources += \
    src/wire/block_syntax.c \
    src/wire/block_syntax.h \
    src/wire/door.c \
    src/wire/door.h \
    src/wire/executable.c \
    src/wire/executable.h \
    src/wire/hang_board.h \
    src/wire/message.c \
    src/wire/message.h \
    src/wire/profile_sheet.h \
    src/wire/singleton.h \
    src/wire/source.c \
    src/wire/source.h \
    src/wire/terms.h \
    src/wire/unique.c \
    src/wire/unique.h
