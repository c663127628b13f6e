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
    src/pmi/pmi1/blocks.c \
    src/pmi/pmi1/keeper.c src/pmi/pmi1/keeper.h \
    src/pmi/pmi1/link.c src/pmi/pmi1/link.h \
    src/pmi/pmi1/mapping.c src/pmi/pmi1/mapping.h \
    src/pmi/pmi1/session.c \
    src/pmi/pmi1/spawn.c \
    src/pmi/pmi1/values.c

# It finds mpiexec from the library. Named directly, the object would lose automake's own rule.
own_server_object = src/pmi/own_server.lo
$(own_server_object): folders.stamp
$(own_server_object): DEFS += \
    -DBINDIR_FROM_LIBDIR=\"$(call path_between,$(libdir),$(bindir))\"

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
