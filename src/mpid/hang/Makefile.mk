device_sources += \
    src/mpid/hang/account.c src/mpid/hang/account.h \
    src/mpid/hang/caller.c src/mpid/hang/caller.h \
    src/mpid/hang/death.c src/mpid/hang/death.h \
    src/mpid/hang/ending.c src/mpid/hang/ending.h \
    src/mpid/hang/stall.c src/mpid/hang/stall.h
