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

link_to libmpi.so.40 open
expect 0 'linked to Open MPI.*cannot be dropped in' "$MPIEXEC" ./open
expect 126 'linked to Open MPI.*cannot be dropped in' "$MPIEXEC" --drop-in ./open

# Behind a library, the first foreign handle gives it away.
echo 'int MPI_Init(void *, void *), MPI_Barrier(void *);
int run(void) { return MPI_Init(0, 0) + MPI_Barrier((void *)0x101); }' >middle.c
link_to libmpi_abi.so.1 standard
for soname in libmpi.so.40 libmpi_abi.so.1; do
    cc -shared -fPIC middle.c -o other/libmiddle.so -Wl,--no-as-needed -Lother -l:$soname
    echo 'int run(void); int main(void) { return run(); }' |
        cc -xc - -o indirect -Lother -lmiddle -Wl,--allow-shlib-undefined,-rpath-link,other
    expect error "no communicator; part of the program is linked to ${soname/*.40/Open MPI}" \
        env LD_LIBRARY_PATH=other "$MPIEXEC" --drop-in ./indirect
done

"$MPICC" "$SOURCE/examples/heat.c" -o ours -lm
is_silent "$MPIEXEC" ./ours
is_silent "$MPIEXEC" true

# A file that is cut short is for the kernel to refuse.
for bytes in 10 100 1000; do
    head -c $bytes open >short && chmod +x short
    expect error '' "$MPIEXEC" ./short
    if grep 'linked to' output; then fail "a notice for $bytes bytes"; fi
done

expect 0 '^libm.so.6:/.*/libmpi.so.12:' "$MPIEXEC" --drop-in -env LD_PRELOAD libm.so.6 printenv LD_PRELOAD
expect 0 'LD_PRELOAD.*/libmpich.so.12' "$MPIEXEC" --drop-in --dry-run --launcher srun true
