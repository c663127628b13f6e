# shellcheck shell=bash
# Completion for mpiexec, mpirun and sluice-info. It reads their options from --help.

# _sluice_options COMMAND: prints a line for each option, with its name and how many values it takes.
# In --help, a value's name starts with a capital, and the explanation does not.
_sluice_options() {
    "$1" --help 2>/dev/null | awk '/^  -/ {
        for (names = 0; $(names + 1) ~ /^-/; names++) sub(/,$/, "", $(names + 1))
        for (values = 0; $(names + values + 1) ~ /^[A-Z]/; values++) continue
        for (i = 1; i <= names; i++) print $i, values
    }'
}

# What it leaves empty, bash completes as a file's name.
_sluice() {
    local -A values_of=()
    local name count word names=() words=() values_due=0 has_program=''
    while read -r name count; do
        names+=("$name")
        name=${name#-}
        values_of[-${name#-}]=$count # one dash or two
    done < <(_sluice_options "${1/#\~/$HOME}")

    # COMP_WORDS is also split at colons and equals signs, which values hold.
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}_"
    for word in "${words[@]:1:${#words[@]}-2}"; do
        if ((values_due > 0)); then
            values_due=$((values_due - 1))
        elif [[ $word = : ]]; then
            has_program=''
        elif [[ $word != -* ]]; then
            has_program=yes
        elif [[ ! $has_program ]]; then
            name=${word%%=*}
            count=${values_of[${name/#--/-}]-0}
            [[ $word != *=* ]] || count=$((count - 1))
            values_due=$count
        fi
    done

    COMPREPLY=()
    if ((values_due > 0)) || [[ $has_program ]]; then
        return
    elif [[ $2 = -* || $1 = *sluice-info ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${names[*]}" -- "$2")
    elif [[ $2 != */* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
    fi
}

complete -o default -F _sluice mpiexec mpirun mpiexec.sluice mpirun.sluice sluice-info
