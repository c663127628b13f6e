device_sources += \
    src/mpid/buffer/between_cores.c \
    src/mpid/buffer/compile.c \
    src/mpid/buffer/gpu/detect.c \
    src/mpid/buffer/gpu/gpu.h \
    src/mpid/buffer/gpu/jobs.h \
    src/mpid/buffer/gpu/queue.c \
    src/mpid/buffer/gpu/reduce.c \
    src/mpid/buffer/gpu/scratch.c \
    src/mpid/buffer/gpu/stage.c \
    src/mpid/buffer/gpu/strips.c \
    src/mpid/buffer/gpu/vendor.h \
    src/mpid/buffer/layout.h \
    src/mpid/buffer/pack.c \
    src/mpid/buffer/pages.c \
    src/mpid/buffer/pages.h \
    src/mpid/buffer/registry.c \
    src/mpid/buffer/registry.h \
    src/mpid/buffer/seek.c

pkglib_LTLIBRARIES += bookmark.la cuda.la
bookmark_la_SOURCES = src/mpid/buffer/gpu/bookmark.c
bookmark_la_LDFLAGS = -module -avoid-version
cuda_la_SOURCES = \
    src/mpid/buffer/cuda/context.c \
    src/mpid/buffer/cuda/driver.h \
    src/mpid/buffer/cuda/launch.c \
    src/mpid/buffer/cuda/module.c \
    src/mpid/buffer/cuda/module.h
cuda_la_LIBADD = -ldl
cuda_la_LDFLAGS = -module -avoid-version -export-symbols-regex '^sluice_gpu_'

EXTRA_DIST += src/mpid/buffer/cuda/kernels.cu src/mpid/buffer/cuda/kernels.ptx
BUILT_SOURCES += cuda_kernels.inc
CLEANFILES += cuda_kernels.inc
cuda_kernels.inc: src/mpid/buffer/cuda/kernels.ptx
	$(AM_V_GEN)sed 's/.*/"&\\n"/' $(srcdir)/src/mpid/buffer/cuda/kernels.ptx >$@
