#!/bin/bash
# Host files and config files, as people save them and as they get them wrong.
# test:
. "$SOURCE/test/support/check.sh"

plan() {
    "$MPIEXEC" --dry-run --launcher hydra "$@"
}

for text in 'a:4\nb:2\n' 'a:4\r\nb:2\r\n' 'a:4\rb:2' '\xef\xbb\xbfa:4\nb:2' \
    '# nodes\n\n \ta\tslots=4 # big\n\nb slots = 2 max_slots=8\n' 'a : 4\nb\nb\n' 'a:2\na:2\nb SLOTS=2' \
    'a cpu=4 // big\nb count=2' 'a max-slots=4\nb slots_max=2'; do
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
refused -hostfile 'a slots=4 max_slots=2' ':1: a has more slots than max_slots'
refused -hostfile 'a port=22' ':1: port= is not supported; set'
refused -hostfile 'a:2 binding=user:0,1' ':1: binding= is not supported; use -bind-to'
refused -hostfile '^a' ":1: '.a' is not a host name; name just"
refused -hostfile 'a\xc2\xa0slots=2' ":1: 'a<U.00A0>slots=2' is not a host name"
refused -hostfile 'a:2\xe2\x80\x8b' ":1: .* not '2<U.200B>'"
refused -hostfile 'a\xa0\033[m' ":1: 'a<0xA0><U.001B>.m' is not"
refused -configfile '-n\xc2\xa02 é' ':1: unknown option -n<U.00A0>2'
refused -hostfile 'é' ":1: 'é' is not a host name"
refused -rf 'rank 0=a slot=0\nrank 0=a slot=1' ':2: rank 0 is placed twice'
refused -rf 'rank 1=a slot=0' ' has no line for rank 0'
refused -rf 'rank\xc2\xa00=a slot=0' ":1: 'rank<U.00A0>0=a slot=0' is not of the form"
refused -rf 'rank 0=+n1 slot=0' ':1: .n1 counts from 0'
printf 'a user=me\nyou@localhost\n' >hosts
expect 0 ' -hosts me@a:1,you@localhost:1 ' plan -f hosts true
expect 0 '^1 ' "$MPIEXEC" --dry-run -hosts "$(id -un)@localhost:2" true
refused -hostfile '# none\n' ' names no host'
expect 2 'cannot read missing: No such file' plan -f missing true
expect 2 'cannot read \.: Is a directory' plan -f . true
expect 2 '/dev/zero is over the limit of 32 MiB' plan -f /dev/zero true

for text in '-n 1 echo "a  b" c#d\n-n 2 echo e\n' '\xef\xbb\xbf# job\r\n\r\n-n\t1 \\\r\n echo a\\ \\ b c#d # first\r\n-n 2 echo e' \
    "-n 1 echo 'a  b' c#d : -n 2 echo e :\n"; do
    printf '%b' "$text" >config
    expect 0 '' "$MPIEXEC" -l -configfile config
    diff <(sort output) <(printf '[0] a  b c#d\n[1] e\n[2] e\n')
done
refused -configfile 'true\n-n two true' ":2: -n needs a number"
refused -configfile '\n\n-wdri x true' ':3: unknown option -wdri; did you mean -wdir'
refused -configfile 'echo "a' ':1: a " is not closed'
refused -configfile 'echo a\x5c\n echo b' ':1: a . that continues the line needs a blank before it'
refused -configfile '-n 2\ntrue' ':1: a program is missing'
refused -configfile '-configfile file' ':1: a config file cannot name another'
refused -configfile '' ' names no program'

# Whatever is in a file, mpiexec takes it or refuses it.
RANDOM=4
pieces=('rank 0=a slot=' a b : '=' slots '#' '"' "'" "\\\\" '\n' '\r' ' ' '\t' 4 0 -n -env -x --block core -bind-to ',' '\xef\xbb\xbf' '\xc2\xa0')
for _ in {1..150}; do
    text=
    for ((i = RANDOM % 12; i >= 0; i--)); do text+=${pieces[RANDOM % ${#pieces[@]}]}; done
    printf '%b' "$text" >file
    for option in -f -configfile -rf; do
        status=0
        plan $option file true >output 2>&1 || status=$?
        [ $status = 0 ] || [ $status = 2 ] || fail "$option with '$text' ended with $status: $(cat output)"
    done
done
