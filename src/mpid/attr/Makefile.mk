device_sources += src/mpid/attr/qos.c src/mpid/attr/store.c
