#!/bin/bash
# A clone makes a tarball, which installs with neither Python nor the autotools and runs the example
# once both are gone. DESTDIR is honoured, and `make uninstall` leaves no file.
# test: timeout=600 slow
. "$SOURCE/test/support/check.sh"
need_program git
options=(--with-abi=mpich --disable-lto CFLAGS=-O0)
top=$PWD

expect 0 '' git -c safe.directory='*' clone "file://$SOURCE" clone
cd clone
expect 0 '' autoreconf -i
expect 0 '' ./configure "${options[@]}"
expect 0 '' make dist
tar -C "$top" -xf sluice-*.tar.gz
cd "$top"
rm -rf clone

mkdir absent build
for tool in python python3 aclocal{,-1.16,-1.17} automake{,-1.16,-1.17} autoconf autoheader libtoolize; do
    printf '#!/bin/sh\necho %s >>%s/used\nexit 127\n' "$tool" "$top" >"absent/$tool"
    chmod +x "absent/$tool"
done
export PATH=$top/absent:$PATH
cd build
expect 0 '' ../sluice-*/configure --prefix="$top/prefix" "${options[@]}"
expect 0 '' make -j"$(nproc)"
expect 0 '' make install DESTDIR="$top/stage"
[ ! -e "$top/used" ] || fail "the tarball needs $(cat "$top/used")"
[ ! -e "$top/prefix" ] || fail "DESTDIR was ignored"
cp -a "$top/stage$top/prefix" "$top/prefix"
expect 0 '' make uninstall DESTDIR="$top/stage"
if find "$top/stage" ! -type d | grep .; then fail "make uninstall left these"; fi

cd "$top"
cp sluice-*/examples/heat.c .
rm -rf build sluice-*
prefix/bin/mpicc heat.c -o heat -lm
expect 0 'The answer is right' prefix/bin/mpiexec --drop-in -n 3 ./heat
