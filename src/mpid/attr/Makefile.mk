device_sources += src/include/mpid_attr.h src/mpid/attr/qos.c src/mpid/attr/store.c
