noinst_LTLIBRARIES += libutil.la
libutil_la_SOURCES = $(util_sources)

util_sources += \
    src/util/basics.h \
    src/util/copy.c \
    src/util/copy.h \
    src/util/futex.h \
    src/util/handoff.c \
    src/util/handoff.h \
    src/util/list.h \
    src/util/mapping.c \
    src/util/mapping.h \
    src/util/thread.h \
    src/util/valgrind.h
