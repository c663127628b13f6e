# shellcheck shell=bash
# Copies what a build needs to ./source.
mkdir source
tar -C "$SOURCE" -c --exclude='*.o' --exclude='*.lo' --exclude=.deps --exclude=.libs \
    --exclude=.dirstamp Makefile.am Makefile.in aclocal.m4 build-aux config.h.in configure \
    configure.ac docs m4 maint src | tar -C source -x
