#!/bin/bash
# Host files and config files, as people save them and as they get them wrong.
# test:
. "$SOURCE/test/support/check.sh"

plan() {
    "$MPIEXEC" --dry-run --launcher hydra "$@"
}

for text in 'a:4\nb:2\n' 'a:4\r\nb:2\r\n' 'a:4\rb:2' '\xef\xbb\xbfa:4\nb:2' \
    '# nodes\n\n \ta\tslots=4 # big\n\nb slots = 2 max_slots=8\n' 'a : 4\nb\nb\n' 'a:2\na:2\nb SLOTS=2'; do
    printf '%b' "$text" >hosts
    expect 0 ' -hosts a:4,b:2 -n 6 ' plan -f hosts true
done

# refused OPTION TEXT MESSAGE
refused() {
    printf '%b' "$2" >file
    expect 2 "^mpiexec: file$3" plan "$1" file true
}
refused -hostfile 'a\nb:0\n' ":2: the number of slots must be from 1 to [0-9]+, not '0'"
refused -hostfile 'a\r\n\r\nb 4\r\n' ":3: unexpected '4'"
refused -hostfile 'a:2 slots=4' ':1: the slots of a are given twice'
refused -hostfile 'a,b' ":1: 'a,b' is not a host name"
refused -hostfile '-oProxy' ":1: '-oProxy' is not a host name"
refused -hostfile 'a:99999999999' ':1: the number of slots'
refused -hostfile '\xff\xfea\0' ':1: this is UTF-16'
refused -hostfile 'a\nb\0' ':2: a NUL byte'
refused -hostfile '# none\n' ' names no host'
expect 2 'cannot read missing: No such file' plan -f missing true
expect 2 'cannot read \.: Is a directory' plan -f . true
expect 2 '/dev/zero is over the limit of 4 MiB' plan -f /dev/zero true

for text in '-n 1 echo "a  b" c#d\n-n 2 echo e\n' '\xef\xbb\xbf# job\r\n\r\n-n\t1 \\\r\n echo a\\ \\ b c#d # first\r\n-n 2 echo e' \
    "-n 1 echo 'a  b' c#d : -n 2 echo e :\n"; do
    printf '%b' "$text" >config
    expect 0 '' "$MPIEXEC" -l -configfile config
    diff <(sort output) <(printf '[0] a  b c#d\n[1] e\n[2] e\n')
done
refused -configfile 'true\n-n two true' ":2: -n needs a number"
refused -configfile '\n\n-wdri x true' ':3: unknown option -wdri; did you mean -wdir'
refused -configfile 'echo "a' ':1: a " is not closed'
refused -configfile '-n 2\ntrue' ':1: a program is missing'
refused -configfile '-configfile file' ':1: a config file cannot name another'
refused -configfile '' ' names no program'

# Whatever is in a file, mpiexec takes it or refuses it.
RANDOM=4
pieces=(a b : '=' slots '#' '"' "'" "\\\\" '\n' '\r' ' ' '\t' 4 0 -n -env -x --block core -bind-to ',' '\xef\xbb\xbf' '\xc2\xa0')
for _ in {1..150}; do
    text=
    for ((i = RANDOM % 12; i >= 0; i--)); do text+=${pieces[RANDOM % ${#pieces[@]}]}; done
    printf '%b' "$text" >file
    for option in -f -configfile; do
        status=0
        plan $option file true >output 2>&1 || status=$?
        [ $status = 0 ] || [ $status = 2 ] || fail "$option with '$text' ended with $status: $(cat output)"
    done
done
