#!/bin/bash
# The modulefile, completion for bash and the man pages do their jobs, in a prefix that was moved.
# test: args=module
# test: args=completion
# test: args=man
. "$SOURCE/test/support/check.sh"
moved="$(realpath .)/new place"
cp -a "$PREFIX" "$moved"

test_module() {
    need_program modulecmd
    mkdir -p site/sluice
    ln -s "$moved"/share/modulefiles/sluice/* site/sluice
    for MODULEPATH in "$moved/share/modulefiles" "$PWD/site"; do
        export MODULEPATH
        eval "$(modulecmd bash load sluice)"
        expect 0 "^$moved/bin/mpicc$" command -v mpicc
        expect 0 "^$moved/lib(:|$)" printenv LD_LIBRARY_PATH
        expect 0 "^$moved$" printenv MPI_HOME
        expect 0 'new.* place/lib' pkg-config --libs sluice
        eval "$(modulecmd bash unload sluice)"
        [[ $PATH != *"$moved"* ]] || fail "unloading left PATH=$PATH"
    done
}

# completes LINE WANTED: with the cursor at the line's end. Nothing stands for the names of files.
completes() {
    local COMP_LINE=$1 COMP_POINT=${#1} COMPREPLY=()
    (
        set +eu # as in a user's shell
        _sluice "${1%% *}" "${1##* }"
        [ "${COMPREPLY[*]}" = "$2" ] || fail "'$1' gave '${COMPREPLY[*]}', not '$2'"
    )
}

test_completion() {
    PATH=$moved/bin:$PATH
    for command in mpiexec mpirun sluice-info; do
        complete -r
        # shellcheck source=/dev/null
        . "$moved/share/bash-completion/completions/$command"
        expect 0 _sluice complete -p $command
    done
    mkdir bin && touch bin/solver-of-mine && chmod +x bin/* && PATH=$PWD/bin:$PATH
    completes 'mpiexec --drop' --drop-in
    completes 'mpirun -n 2 --tag-o' --tag-output
    completes 'mpiexec --n 2 --timeout=3 -env A B -l solver-of' solver-of-mine
    completes 'mpiexec -hosts a:2,b:2 solver-of' solver-of-mine
    completes 'mpiexec -env A solver-of' ''
    completes 'mpiexec ./solve --drop' ''
    completes 'mpiexec ./solve : --drop' --drop-in
    completes 'sluice-info --mark' --markdown
}

test_man() {
    need_program man
    for command in "$moved"/bin/*; do
        page=${command##*/}
        PATH=$moved/bin:$PATH MANPATH='' expect 0 "^$moved/" man -w "$page"
        [[ $(sed -n '/^\.SH NAME/{n; s/\\//g; p}' "$(cat output)") = *"$page"* ]] ||
            fail "the page of $page is another's"
    done
    for page in mpicc mpiexec sluice-info; do
        MANWIDTH=200 man --warnings -M "$moved/share/man" $page >$page.txt 2>warnings
        [ ! -s warnings ] || fail "$page: $(cat warnings)"
    done
    # mpiexec/options.sh does this for mpiexec.
    for option in $("$moved/bin/sluice-info" --help | grep -oE '^  --[a-z-]+'); do
        grep -qF -- "$option" sluice-info.txt || fail "sluice-info.1 lacks $option"
    done
    for option in $(sed -nE 's/^    (-[^)]*)\).*/\1/p' "$moved/bin/mpicc" | tr -d '|*'); do
        grep -qF -- "${option/#--showme/-showme}" mpicc.txt || fail "mpicc.1 lacks $option"
    done
}

"test_$1"
