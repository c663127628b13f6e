# What mpiexec, the server, shares with the client.
util_sources += \
    src/pmi/block_syntax.c src/pmi/block_syntax.h \
    src/pmi/executable.c src/pmi/executable.h \
    src/pmi/hang_board.h \
    src/pmi/store.c src/pmi/store.h \
    src/pmi/unique.c src/pmi/unique.h \
    src/pmi/wire/door.c src/pmi/wire/door.h \
    src/pmi/wire/message.c src/pmi/wire/message.h \
    src/util/cgroup.c src/util/cgroup.h \
    src/util/limit.c src/util/limit.h \
    src/util/module.c src/util/module.h \
    src/util/text.c src/util/text.h

device_sources += \
    src/pmi/backend.h \
    src/pmi/blocks.c \
    src/pmi/buffering.c \
    src/pmi/choose.c \
    src/pmi/client.c src/pmi/client.h \
    src/pmi/dynamic.c \
    src/pmi/node_memory.c \
    src/pmi/own_server.c src/pmi/own_server.h \
    src/pmi/pmi.h \
    src/pmi/singleton.c \
    src/pmi/wire/blocks.c \
    src/pmi/wire/keeper.c src/pmi/wire/keeper.h \
    src/pmi/wire/link.c src/pmi/wire/link.h \
    src/pmi/wire/mapping.c src/pmi/wire/mapping.h \
    src/pmi/wire/session.c \
    src/pmi/wire/spawn.c \
    src/pmi/wire/values.c

# It finds mpiexec from the library. Named directly, the object would lose automake's own rule.
own_server_object = src/pmi/own_server.lo
$(own_server_object): folders.stamp
$(own_server_object): DEFS += \
    -DBINDIR_FROM_LIBDIR=\"$$(realpath -ms --relative-to='$(libdir)' '$(bindir)')\"

if WITH_PMIX
pkglib_LTLIBRARIES += pmix.la
pmix_la_CPPFLAGS = $(AM_CPPFLAGS) $(PMIX_CFLAGS)
pmix_la_LDFLAGS = -module -avoid-version -export-symbols-regex '^sluice_pmix_module$$'
pmix_la_LIBADD = $(PMIX_LIBS) -ldl
pmix_la_SOURCES = \
    src/pmi/libpmix/allocations.c \
    src/pmi/libpmix/blocks.c \
    src/pmi/libpmix/calls.c \
    src/pmi/libpmix/deadline.c \
    src/pmi/libpmix/dynamic.c \
    src/pmi/libpmix/module.h \
    src/pmi/libpmix/session.c
endif
