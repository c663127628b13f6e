#!/bin/bash
# The command line, with programs that are not MPI's.
# test:
# shellcheck disable=SC2016 # variables are for the ranks' shells
. "$SOURCE/test/support/check.sh"

# prints LINES ARGUMENT...: the job's sorted output is that, with ',' for each line's end.
prints() {
    expect 0 '' "$MPIEXEC" "${@:2}"
    [ "$(sort output | tr '\n' ,)" = "$1" ] || fail "mpiexec ${*:2} printed: $(cat output)"
}

ranks=(sh -c 'echo $PMI_RANK/$PMI_SIZE')
prints 0/1, "${ranks[@]}"
for spelling in '-n 2' '-np 2' '--np 2' '--n=2' '-c 2' '-ppn 2' '-host localhost:2' \
    '-H localhost,127.0.0.1' "-hosts $(hostname):2" '--map-by ppr:2:node' \
    '--oversubscribe --allow-run-as-root -n 2 --' '--launcher local -hosts elsewhere:2'; do
    # shellcheck disable=SC2086 # several words
    prints 0/2,1/2, $spelling "${ranks[@]}"
done
prints '[0] a -n,[1] b,[2] b,' -l echo a -n : -n 2 echo b
prints '[0] a,' --tag-output echo a
expect 0 '^40/41$' "$PREFIX/bin/mpirun" -n 41 "${ranks[@]}"

show=(sh -c 'echo $A.$B.$C')
export C=outer
prints '1.2.outer,own..outer,' -genv A 1 -env B 2 "${show[@]}" : -env A own "${show[@]}"
prints '1.x=y.outer,' -x A=1 -x C -x UNSET -genv B=x=y "${show[@]}"
prints '1..outer,1..outer,2.3.outer,' -x A=1 "${show[@]}" : -x A=2 -x B=3 "${show[@]}" : "${show[@]}"
printf '%s\n' "-x A=1 sh -c 'echo 0.\$A'" "sh -c 'echo 1.\$A'" >config
prints '0.1,1.,' -configfile config
A=1 B=2 prints '..,.2.,1.2.outer,' -genvlist B "${show[@]}" : -envnone "${show[@]}" : -envall "${show[@]}"
A=1 prints '.2.outer,' -genvnone -x 'C*' -genv B 2 "${show[@]}"
cat >spawner <<'END'
printf '%s\n' mcmd=spawn nprocs=1 execname=sh arg1=-c 'arg2=echo $A.$B.$C' endcmd >&"$PMI_FD"
read -r _ <&"$PMI_FD"
END
A=1 prints '1.2.,' -genvlist A -genv B 2 bash spawner
PYTHONUNBUFFERED=own prints '1,own,' -envnone printenv PYTHONUNBUFFERED : printenv PYTHONUNBUFFERED
for name in MPI_LOCALRANKID PMI_LOCAL_RANK OMPI_COMM_WORLD_{,LOCAL_,NODE_}RANK; do
    prints 0,1, -n 2 printenv "$name"
done
for name in MPI_LOCALNRANKS PMI_LOCAL_SIZE OMPI_COMM_WORLD_{,LOCAL_}SIZE; do
    prints 2,2, -n 2 printenv "$name"
done

mkdir tools 'work dir'
printf 'pwd\n' >tools/where # with no #! line, as a shell would run it
chmod +x tools/where
prints "$PWD/work dir," -wdir 'work dir' -path tools where
prints "$PWD/work dir," -wdir 'work dir' tools/where
prints "$PWD/tools," -wdir tools ./where
prints "$(pwd -P)/tools," -wdir tools printenv PWD
prints given, -wdir tools -env PWD given printenv PWD
mkdir run-12:30
cp tools/where run-12:30
prints "$PWD/run-12:30," -wdir run-12:30 ./where
prints "$PWD/run-12:30," -wdir run-12:30 where
(cd tools && prints "$PWD," where)

expect 0 '-bind-to LEVEL' "$MPIEXEC" --help
expect 0 '^mpiexec \(Sluice\) [0-9.]+$' "$MPIEXEC" --version
for option in $("$MPIEXEC" --help | cut -c 1-48 | grep -oE '(^ |,) --?[a-zA-Z][a-z-]*' | tr -d ,); do
    sed 's/\\-/-/g' "$PREFIX/share/man/man1/mpiexec.1" | grep -c -- "$option" >/dev/null ||
        fail "the man page lacks $option"
done

expect 2 'unknown option --tag-ouptut; did you mean --tag-output\?' "$MPIEXEC" --tag-ouptut true
expect 2 'unknown option -bindto; did you mean -bind-to\?' "$MPIEXEC" -bindto core true
expect 2 'unknown option --frobnicate; see --help' "$MPIEXEC" --frobnicate true
expect 2 "-n needs a number from 1 to [0-9]+, not '0'" "$MPIEXEC" -n 0 true
expect 2 "-n needs a number .* not 'true'" "$MPIEXEC" -n true
expect 2 '-wdir needs a value' "$MPIEXEC" -wdir
expect 2 '--dry-run takes no value' "$MPIEXEC" --dry-run=1 true
expect 2 'a program is missing' "$MPIEXEC"
expect 2 'a program is missing' "$MPIEXEC" true : -n 2
expect 2 "-bind-to takes .* not 'cores'" "$MPIEXEC" -bind-to cores true
expect 2 "cannot work in 'nowhere': No such file" "$MPIEXEC" -wdir nowhere true
expect 2 "cannot work in '': No such file" "$MPIEXEC" -wdir '' true

# Nothing starts if any program cannot, and it is said once.
expect 127 "^mpiexec: cannot run 'no-such-program': not found" "$MPIEXEC" touch started : -n 8 no-such-program
[ "$(wc -l <output)" = 1 ] || fail "said more than once: $(cat output)"
[ ! -e started ] || fail "a rank was started"
echo text >plain
expect 126 "cannot run './plain': it is not an executable file" "$MPIEXEC" ./plain
printf '#!/no/such/shell\n' >orphan
chmod +x orphan
expect 126 'is its interpreter missing' "$MPIEXEC" -n 4 ./orphan
[ "$(wc -l <output)" = 1 ] || fail "said more than once: $(cat output)"

expect 127 'none of srun, prterun and mpiexec.hydra is on PATH.*install' env PATH=/nowhere "$MPIEXEC" -hosts a,b true
expect 127 'prterun is not on PATH; install' env PATH=/nowhere "$MPIEXEC" --launcher prterun true
expect 2 "--launcher takes .* not 'pbs'" "$MPIEXEC" --launcher pbs true
expect 2 '--block needs a job on this node' "$MPIEXEC" --dry-run --launcher hydra -hosts a --block b=core:1 true
for case in '-n 5:a:3,b:2' '-n 3 -map-by node:a:1,b:1,a:1,b:1' '-ppn 3:a:3,b:3' '-n 1:a:1,b:1'; do
    # shellcheck disable=SC2086 # several words
    expect 0 "^mpiexec.hydra -hosts ${case#*:} " "$MPIEXEC" --dry-run --launcher hydra -hosts a,b ${case%%:*} true
done

# A rank may start an MPI program that runs alone, once the PMI_ variables are gone.
compile docs/stand_in.c alone
NOTE_OF_RUN=ran expect 0 '' "$MPIEXEC" -n 2 env -u PMI_FD -u PMI_RANK -u PMI_SIZE ./alone
