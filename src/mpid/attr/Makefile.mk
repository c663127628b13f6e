device_sources += src/mpid/attr/list.c src/mpid/attr/list.h src/mpid/attr/qos.c src/mpid/attr/store.c
