noinst_LTLIBRARIES += libutil.la
libutil_la_SOURCES = $(util_sources)

util_sources += \
    src/util/basics.h \
    src/util/cgroup.c \
    src/util/cgroup.h \
    src/util/futex.h \
    src/util/hash.h \
    src/util/limit.c \
    src/util/limit.h \
    src/util/list.h \
    src/util/mapping.c \
    src/util/mapping.h \
    src/util/module.c \
    src/util/module.h \
    src/util/phrase.h \
    src/util/python.c \
    src/util/python.h \
    src/util/secret.h \
    src/util/store.c \
    src/util/store.h \
    src/util/table.h \
    src/util/text.c \
    src/util/text.h \
    src/util/thread.h \
    src/util/valgrind.h \
    src/util/visible.c \
    src/util/visible.h
