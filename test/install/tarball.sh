#!/bin/bash
# Sluice installs from a git URL, with no Fortran compiler and other folders than the default, and
# runs the example once its source is gone. The tarball that this clone makes has every file of the
# clone, and builds with neither Python nor the autotools. It passes `make distcheck`, so DESTDIR is
# honoured and `make uninstall` leaves no file.
# test: timeout=2400 slow
. "$SOURCE/test/dropin/support.sh"
need_program git
[ -x "$PREFIX/bin/mpifort" ] || skip "Sluice was built without a Fortran compiler"
[ -e "$SOURCE/.git" ] || skip "this is no git checkout"
top=$PWD whole_path=$PATH
options=(--disable-dependency-tracking CFLAGS=-O0)
MAKEFLAGS=-j$(nproc) RANKS=3
export MAKEFLAGS
cp "$SOURCE/examples/heat.c" .

# path_without PATTERN...: prints a PATH that has all of today's programs but those.
path_without() {
    local folders folder mirror pattern
    IFS=: read -ra folders <<<"$whole_path"
    for folder in "${folders[@]}"; do
        [[ $folder = /* && -d $folder ]] || continue
        mirror=$(mktemp -d "$top/path.XXXXXX")
        cp -Rs "$folder/." "$mirror"
        for pattern; do find "$mirror" -name "$pattern" ! -type d -delete; done
        echo "$mirror"
    done | paste -sd:
}

has_every_file() {
    git ls-files | sort >"$top/wanted"
    tar -tf "$1" | cut -d/ -f2- | sort >"$top/shipped"
    if comm -23 "$top"/{wanted,shipped} | grep .; then fail "Makefile.am leaves these out"; fi
    if grep -E '\.l?o$|/mpiexec/mpiexec$' "$top/shipped"; then fail "the tarball has these"; fi
}

install_from_git() (
    PATH=$(path_without '*gfortran*' 'flang*' ifx nvfortran)
    unset FC
    expect 0 '' autoreconf -i
    expect 0 'Fortran: +no modules' ./configure --prefix="$top/from-git" --with-abi=mpich \
        --libdir="$top/from-git/lib/machine" "${options[@]}"
    expect 0 '^1 passed' make check CHECK_FLAGS=dropin/notice.sh
    expect 0 '^pass ' cat _logs/dropin/notice.sh*.log
    expect 0 '^0 passed, 0 failed' make recheck
    [ ! -e "$top/from-git" ] || fail "make check installed in the prefix"
    expect 0 '' make install
)

check_tarball() (
    # Only the tests may use Python.
    # shellcheck disable=SC2016 # for that script
    printf '#!/bin/sh\ncase $1 in */test/run) PATH="%s" exec python3 "$@" ;; esac; exit 1\n' \
        "$whole_path" >"$top/for-tests"
    chmod +x "$top/for-tests"
    PATH=$(path_without 'python*' 'aclocal*' 'auto[chmr]*' 'libtool*' m4)
    expect 0 'ready for distribution' make distcheck CHECK_FLAGS='install/moved.sh docs/' \
        DISTCHECK_CONFIGURE_FLAGS="PYTHON=$top/for-tests ${options[*]}"
    grep -q '^[1-9][0-9]* passed' output || fail "its tests did not run: $(cat output)"
    has_every_file sluice-*.tar.gz
)

expect 0 '' git -c safe.directory='*' clone "file://$SOURCE" clone
cd clone
install_from_git
check_tarball
cd ..
rm -rf clone

# The library also serves a Fortran program that was built elsewhere.
printf '%s\n' 'use mpi' 'call MPI_Init(i)' 'call MPI_Comm_size(MPI_COMM_WORLD, n, i)' \
    'print *, n' 'call MPI_Finalize(i)' end >size.f90
"$PREFIX/bin/mpifort" size.f90 -o size
[ ! -e from-git/bin/mpifort ] || fail "there is an mpifort with no compiler"
PREFIX=$top/moved MPIEXEC=$top/moved/bin/mpiexec
mv from-git moved
moved/bin/mpicc heat.c -o heat -lm
expect 0 'The answer is right' "$MPIEXEC" -n 3 ./heat
expect 0 Sluice moved/bin/sluice-info --version
drop_in '^ *3$' ./size
