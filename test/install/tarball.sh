#!/bin/bash
# Sluice installs from a git URL, with no Fortran compiler, and from the tarball that this clone
# makes, with neither Python nor the autotools. Each runs the example once its source is gone.
# `make distcheck` passes, DESTDIR is honoured, and `make uninstall` leaves no file.
# test: timeout=2400 slow
. "$SOURCE/test/dropin/support.sh"
need_program git
need_program gfortran
[ -e "$SOURCE/.git" ] || skip "this is no git checkout"
top=$PWD
options=(--disable-dependency-tracking CFLAGS=-O0)
MAKEFLAGS=-j$(nproc) RANKS=3
export MAKEFLAGS
cp "$SOURCE/examples/heat.c" .

# path_without PATTERN...: prints a PATH that has all of today's programs but those.
path_without() {
    local folders folder mirror pattern
    IFS=: read -ra folders <<<"$PATH"
    for folder in "${folders[@]}"; do
        [[ $folder = /* && -d $folder ]] || continue
        mirror=$(mktemp -d "$top/path.XXXXXX")
        cp -Rs "$folder/." "$mirror"
        for pattern; do find "$mirror" -name "$pattern" ! -type d -delete; done
        echo "$mirror"
    done | paste -sd:
}

has_every_file() {
    git ls-files | grep -v '^\.' | sort >"$top/wanted"
    tar -tf "$1" | cut -d/ -f2- | sort >"$top/shipped"
    if comm -23 "$top"/{wanted,shipped} | grep .; then fail "Makefile.am leaves these out"; fi
    if grep -E '\.l?o$|/mpiexec/mpiexec$' "$top/shipped"; then fail "the tarball has these"; fi
}

install_from_git() (
    expect 0 '' git -c safe.directory='*' clone "file://$SOURCE" clone
    cd clone
    expect 0 '' autoreconf -i
    with_fortran=$PATH
    PATH=$(path_without '*gfortran*' 'flang*' ifx nvfortran)
    unset FC
    expect 0 'Fortran: +no modules' ./configure --prefix="$top/from-git" --with-abi=mpich \
        --libdir="$top/from-git/lib/machine" "${options[@]}"
    expect 0 '' make check CHECK_FLAGS=dropin/notice.sh
    [ ! -e "$top/from-git" ] || fail "make check installed in the prefix"
    expect 0 '' make install
    PATH=$with_fortran
    expect 0 'ready for distribution' make distcheck CHECK_FLAGS=dropin/extensions.c \
        DISTCHECK_CONFIGURE_FLAGS="--with-abi=mpich ${options[*]}"
    has_every_file sluice-*.tar.gz
    tar -C "$top" -xf sluice-*.tar.gz
)

install_from_tarball() (
    PATH=$(path_without 'python*' 'aclocal*' 'auto[chmr]*' 'libtool*' m4)
    mkdir build
    cd build
    expect 0 '' ../sluice-*/configure --prefix="$top/from-tarball" "${options[@]}"
    expect 0 '' make install DESTDIR="$top/stage"
    [ ! -e "$top/from-tarball" ] || fail "DESTDIR was ignored"
    cp -a "$top/stage$top/from-tarball" "$top"
    expect 0 '' make uninstall DESTDIR="$top/stage"
    if find "$top/stage" ! -type d | grep .; then fail "make uninstall left these"; fi
)

install_from_git
install_from_tarball
rm -rf clone build sluice-*

# Each library also serves a Fortran program that was built elsewhere.
printf '%s\n' 'use mpi' 'call MPI_Init(i)' 'call MPI_Comm_size(MPI_COMM_WORLD, n, i)' \
    'print *, n' 'call MPI_Finalize(i)' end >size.f90
from-tarball/bin/mpifort size.f90 -o size
[ ! -e from-git/bin/mpifort ] || fail "there is an mpifort with no compiler"
for PREFIX in "$top"/from-{git,tarball}; do
    MPIEXEC=$PREFIX/bin/mpiexec
    "$PREFIX/bin/mpicc" heat.c -o heat -lm
    expect 0 'The answer is right' "$MPIEXEC" -n 3 ./heat
    drop_in '^ *3$' ./size
done
