device_sources += \
    src/mpid/protocol/claim.h \
    src/mpid/protocol/credit.c \
    src/mpid/protocol/credit.h \
    src/mpid/protocol/direct.c \
    src/mpid/protocol/direct.h \
    src/mpid/protocol/dispatch.c \
    src/mpid/protocol/failure.c \
    src/mpid/protocol/failure.h \
    src/mpid/protocol/gpu_direct.c \
    src/mpid/protocol/gpu_direct.h \
    src/mpid/protocol/gpu_part.c \
    src/mpid/protocol/gpu_part.h \
    src/mpid/protocol/gpu_staged.c \
    src/mpid/protocol/gpu_staged.h \
    src/mpid/protocol/outbox.c \
    src/mpid/protocol/outbox.h \
    src/mpid/protocol/packet.h \
    src/mpid/protocol/rdma.c \
    src/mpid/protocol/rdma.h \
    src/mpid/protocol/receive.c \
    src/mpid/protocol/receive.h \
    src/mpid/protocol/self.c \
    src/mpid/protocol/self.h \
    src/mpid/protocol/send.c \
    src/mpid/protocol/send.h \
    src/mpid/protocol/way.c \
    src/mpid/protocol/way.h
