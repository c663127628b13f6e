#!/bin/bash
# The Debian package installs beside MPICH, joins the alternatives, runs the example, and goes again.
# All that happens in a mount namespace, on overlays, so the machine's own packages stay as they are.
# test: slow timeout=300
. "$SOURCE/test/support/check.sh"
unset LD_LIBRARY_PATH
export PATH=/usr/sbin:/usr/bin

state() {
    update-alternatives --get-selections | grep '^mpi'
    readlink -f /usr/bin/mpi* /usr/lib/*/libmpi*.so
    find /usr/bin /usr/lib /usr/share /etc -maxdepth 3 -name '*sluice*'
}

if [ $# = 0 ]; then
    [ "$(id -u)" = 0 ] || skip "installing a Debian package needs root"
    need_program dpkg-shlibdeps
    need_program mpicc.mpich
    unshare --mount true || skip "no mount namespace can be made"
    if dpkg-query -s sluice-mpi >/dev/null 2>&1; then skip "the package is installed already"; fi
    package=$("$SOURCE/maint/package" deb "$PREFIX")
    state >before
    unshare --mount --propagation private bash "$0" "$package"
    state | diff before - || fail "the test has changed this machine"
    exit
fi

mkdir layers
mount -t tmpfs tmpfs layers
for folder in etc usr var; do
    mkdir layers/$folder{,.work}
    mount -t overlay overlay /$folder \
        -o "lowerdir=/$folder,upperdir=$PWD/layers/$folder,workdir=$PWD/layers/$folder.work"
done
rm -f /var/lib/man-db/auto-update # its index takes long
rm -f /etc/dpkg/dpkg.cfg.d/*      # containers have dpkg leave out the man pages
cp "$SOURCE/examples/heat.c" .

# runs_on_sluice LAUNCHER PROGRAM
runs_on_sluice() {
    expect 0 'libmpi.so.12 => /usr/lib/.*/sluice-mpi/lib/' ldd "$2"
    expect 0 'The answer is right' "$1" -n 3 "$2"
}

was=$(readlink -f /usr/bin/mpicc)
expect 0 '' dpkg -i "$1"
if grep -i 'warning.*sluice' output; then fail "dpkg warned"; fi
expect 0 'Depends:.*libhwloc' dpkg-query -s sluice-mpi
expect 0 "^$was$" readlink -f /usr/bin/mpicc
mpicc.sluice heat.c -o by-suffix -lm
runs_on_sluice mpiexec.sluice ./by-suffix
expect 0 'Between nodes' sluice-info
mpicc.mpich heat.c -o for-mpich -lm
expect 0 'The answer is right' mpiexec.sluice --drop-in -n 2 ./for-mpich

multiarch=$(cc -print-multiarch)
update-alternatives --quiet --set mpi /usr/bin/mpicc.sluice
update-alternatives --quiet --set mpirun /usr/bin/mpirun.sluice
update-alternatives --quiet --set "mpi-$multiarch" "/usr/lib/$multiarch/sluice-mpi/include"
mpicc heat.c -o by-wrapper -lm
runs_on_sluice mpiexec ./by-wrapper
# shellcheck disable=SC2046 # several flags
cc heat.c -o by-pkg-config $(pkg-config --cflags --libs mpi) -lm
runs_on_sluice mpirun ./by-pkg-config
cc heat.c -o by-hand "-I/usr/include/$multiarch/mpi" -lmpi -lm
runs_on_sluice mpiexec ./by-hand
for page in mpicc mpicxx mpiexec mpirun sluice-info; do
    expect 0 'Sluice manual' zcat "/usr/share/man/man1/$page.1.gz"
done
expect 0 _sluice cat /usr/share/bash-completion/completions/mpiexec
expect 0 '^#%Module' cat /usr/share/modules/modulefiles/sluice/*

expect 0 '' dpkg --purge sluice-mpi
if state | grep sluice; then fail "these are left"; fi
for command in mpicc mpiexec; do
    [ -x /usr/bin/$command ] || fail "$command has not gone back to another MPI"
done
