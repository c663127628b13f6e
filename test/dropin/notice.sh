#!/bin/bash
# mpiexec says once that a program is linked to another MPI, and --drop-in does what it then says.
# test: ranks=2
. "$SOURCE/test/dropin/support.sh"

# link_to SONAME PROGRAM FLAG...: a program that needs an empty library of that name.
link_to() {
    mkdir -p other
    cc -shared -xc /dev/null -Wl,-soname,"$1" -o "other/$1"
    echo 'int main(void) { return 0; }' |
        cc -xc - -o "$2" -Wl,--no-as-needed -Lother -l:"$1" -Wl,-rpath,"\$ORIGIN/other" "${@:3}"
}

is_silent() {
    expect 0 '' "$@"
    if grep '^mpiexec:' output; then fail "$* gave a notice"; fi
}

for soname in libmpi{,fort,cxx,ch,chfort,chcxx}.so.12; do
    link_to "$soname" mpich -Wl,--disable-new-dtags
    expect 0 "'./mpich' is linked to another MPI \($soname\).*--drop-in" \
        "$MPIEXEC" -n 2 ./mpich : ./mpich
    [ "$(wc -l <output)" = 1 ] || fail "more than one notice: $(cat output)"
    drop_in '' ./mpich
    [ ! -s output ] || fail "--drop-in printed: $(cat output)"
done
link_to libmpich.so.12 debian -Wl,--enable-new-dtags
is_silent env LD_LIBRARY_PATH="$PREFIX/lib/sluice/mpich" "$MPIEXEC" ./debian

link_to libmpi.so.20 open
expect 126 'version of Open MPI \(libmpi.so.20\) that cannot be dropped in' "$MPIEXEC" ./open

"$MPICC" "$SOURCE/examples/heat.c" -o ours -lm
is_silent "$MPIEXEC" ./ours
is_silent "$MPIEXEC" true

# A file that is cut short is for the kernel to refuse.
for bytes in 10 100 1000; do
    head -c $bytes open >short && chmod +x short
    expect error '' "$MPIEXEC" ./short
    if grep 'linked to' output; then fail "a notice for $bytes bytes"; fi
done

expect 0 '^/[^:]*/auditor.so$' "$MPIEXEC" --drop-in "$MPIEXEC" --drop-in printenv LD_AUDIT
expect 0 ':glibc.malloc.perturb=1$' env GLIBC_TUNABLES=glibc.malloc.perturb=1 \
    "$MPIEXEC" --drop-in printenv GLIBC_TUNABLES
expect 0 'LD_AUDIT.*/auditor.so' "$MPIEXEC" --drop-in --dry-run --launcher srun true

# copy_to FOLDER: a prefix with just mpiexec and the auditor.
copy_to() {
    mkdir -p "$1/bin" "$1/lib/sluice/dropin"
    cp "$MPIEXEC" "$1/bin/mpiexec"
    cp "$PREFIX/lib/sluice/dropin/auditor.so" "$1/lib/sluice/dropin"
}

long=$(printf '%0240d' 0)
for folder in 'a b' a:b "$long"; do copy_to "$folder"; done
expect 0 '/a b/lib/sluice/dropin/auditor.so$' 'a b/bin/mpiexec' --drop-in cat /proc/self/maps
expect 126 'whose path has a colon' a:b/bin/mpiexec --drop-in true
expect 126 'needs a shorter prefix' "$long/bin/mpiexec" --drop-in true
