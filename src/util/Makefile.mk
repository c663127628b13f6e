noinst_LTLIBRARIES += libutil.la
libutil_la_SOURCES = $(util_sources)

util_sources += \
    src/util/basics.h \
    src/util/futex.h \
    src/util/list.h \
    src/util/mapping.c \
    src/util/mapping.h \
    src/util/thread.h \
    src/util/valgrind.h
