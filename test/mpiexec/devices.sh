#!/bin/bash
# GPUs and network cards, on described machines and with mock drivers.
# test:
# shellcheck disable=SC2016 # variables are for the ranks' shells
. "$SOURCE/test/mpiexec/tables.sh"

sets() {
    printf 'cpuset="%#x" complete_cpuset="%#x" nodeset="%#x" complete_nodeset="%#x"' "$1" "$1" "$2" "$2"
}

# card BUS CLASS VENDOR [NAME...]; one on bus 0a is behind the bridge inside a Ryzen.
card() {
    [ "$1" != 0a ] || echo '<object type="Bridge" bridge_type="1-1" depth="0" bridge_pci="0000:[0a-0a]"
        pci_busid="0000:00:08.1" pci_type="0604 [1022:0001] [0000:0000] 00">'
    echo "<object type=\"PCIDev\" pci_busid=\"0000:$1:00.0\" pci_type=\"$2 [$3:0001] [$3:0001] 01\">"
    for name in "${@:4}"; do
        echo "<object type=\"OSDev\" name=\"$name\" osdev_type=\"$([[ $name = mlx* ]] && echo 3 || echo 2)\"/>"
    done
    echo '</object>'
    [ "$1" != 0a ] || echo '</object>'
}

# on PACKAGE:BUS:CLASS:VENDOR[:NAME...]...: a machine with those cards and four packages of two cores.
on() {
    export HWLOC_XMLFILE=$PWD/machine.xml
    {
        echo '<?xml version="1.0" encoding="UTF-8"?><topology version="2.0">'
        echo "<object type=\"Machine\" os_index=\"0\" $(sets 255 15) allowed_cpuset=\"0xff\" allowed_nodeset=\"0xf\">"
        for n in 0 1 2 3; do
            own="os_index=\"$n\" $(sets $((3 << 2 * n)) $((1 << n)))"
            echo "<object type=\"Package\" $own><object type=\"NUMANode\" $own local_memory=\"1073741824\"/>"
            for cpu in $((2 * n)) $((2 * n + 1)); do
                echo "<object type=\"PU\" os_index=\"$cpu\" $(sets $((1 << cpu)) $((1 << n)))/>"
            done
            for word; do
                IFS=: read -ra fields <<<"$word"
                [ "${fields[0]}" != $n ] || card "${fields[@]:1}"
            done
            echo '</object>'
        done
        echo '</object></topology>'
    } | sed 's/?><topology/?>\n<topology/' >machine.xml
}

# sees VARIABLES VALUES OPTION...: what the ranks have in them, rank after rank.
sees() {
    local script='echo $PMI_RANK'
    for name in $1; do script+=" \"\${$name-unset}\""; done
    expect 0 '' "$MPIEXEC" "${@:3}" sh -c "$script"
    [ "$(sort output | cut -d ' ' -f 2- | paste -sd '|')" = "$2" ] ||
        fail "under mpiexec ${*:3}, $1 is not $2: $(cat output)"
}
cuda=CUDA_VISIBLE_DEVICES rocr=ROCR_VISIBLE_DEVICES hip=HIP_VISIBLE_DEVICES
one=(--block a=gpu:1) two=(--block a=gpu:2)

if [ $# != 0 ]; then # in a namespace, with AMD's driver: a CPU, a GPU that is denied, and two others
    on 0:03:0380:1002 1:41:0380:1002 2:82:0380:1002
    mount -t tmpfs tmpfs /sys/class
    mount -t tmpfs tmpfs /dev
    mkdir /dev/dri
    touch /dev/null /dev/dri/renderD{129,130}
    number=0
    for node in '0 0 0' '8 3 128' '8 130 129' '8 65 130'; do
        read -r simd bus minor <<<"$node"
        mkdir -p "${folder:=/sys/class/kfd/kfd/topology/nodes}/$number"
        printf 'simd_count %d\nlocation_id %d\ndomain 0\ndrm_render_minor %d\nunique_id %d\n' \
            "$simd" $((bus << 8)) "$minor" "$bus" >"$folder/$number/properties"
        number=$((number + 1))
    done
    export HWLOC_THISSYSTEM=1
    refused 'needs gpu:3, but the machine has gpu:2' --block a=gpu:3
    sees $rocr '0|1' -bind-to none -n 2 -g 1
    ROCR_VISIBLE_DEVICES=GPU-0000000000000041 placed 7 gpu1 -bind-to none -g 1 x
    exit
fi

# ---- NVIDIA's are numbered by bus, which on EPYC runs against the packages. ----
on 3:03:0302:10de 2:41:0302:10de 1:82:0302:10de 0:c1:0302:10de
placed 5,7 '0-1 gpu3' --block a=core:2,gpu:1 x
sees "$cuda CUDA_DEVICE_ORDER" '3 PCI_BUS_ID' -x CUDA_DEVICE_ORDER=FASTEST_FIRST "${one[@]}"
CUDA_VISIBLE_DEVICES='1, 0' sees "$cuda CUDA_DEVICE_ORDER" '1 unset' "${one[@]}"
CUDA_VISIBLE_DEVICES=0,1,2,3 sees $cuda 3 -x $cuda "${one[@]}"
CUDA_VISIBLE_DEVICES=0,1 sees $cuda 1 -genv $cuda 1,2,3 "${one[@]}"
sees $cuda 0,2 -env $cuda 2,0 "${two[@]}"
sees $cuda '' -x $cuda=0 --block a=core:1
sees $cuda '|2' -x $cuda=0 "${one[@]}" sh -c 'echo 0 ""' : -x $cuda=2 --block b=gpu:1
CUDA_VISIBLE_DEVICES=GPU-aa,GPU-bb sees $cuda GPU-aa,GPU-bb "${two[@]}"
for list in 0,-1,1 0,7,1 0,,1 0,none,1 0,0; do
    CUDA_VISIBLE_DEVICES=$list refused 'the machine has gpu:1; lists such as CUDA.* hide gpu1,gpu2,gpu3' "${two[@]}"
done
CUDA_VISIBLE_DEVICES='' refused 'the machine has gpu:0' "${one[@]}"
CUDA_VISIBLE_DEVICES=0 refused 'leave gpu:0; lists such as' -x $cuda=1 "${one[@]}"

sees $cuda '0|1|2|3' -n 4 --gpus-per-proc 1
placed 5,7 '6-7 gpu0|4-5 gpu1|2-3 gpu2|0-1 gpu3' -n 4 --gpus-per-proc 1 x
sees $cuda '0,1|2,3' -n 2 -gpus-per-proc 2
sees $cuda '|' -n 2 -g 0
sees $cuda 'unset' -g AUTO
CUDA_VISIBLE_DEVICES=1,3 sees $cuda '1|3' -n 2 -g 1
placed 3,7 '- gpu0|a gpu2|a gpu3' -g 1 x : -x $cuda=2,3 "${two[@]}" -n 2 y
refused 'leaves only 1 for rank 1' -n 2 -g 3

on 0:03:0302:10de
CUDA_VISIBLE_DEVICES=MIG-a,MIG-b sees $cuda 'MIG-a|MIG-b' -n 2 -g 1
sees $cuda MIG-a,MIG-b -x $cuda=MIG-a,MIG-b "${two[@]}"

# ---- Integrated graphics ----
on 0:00:0300:8086 0:01:0300:10de
refused 'the machine has gpu:1$' "${two[@]}"
sees "$cuda ZE_AFFINITY_MASK" '0 unset' "${one[@]}"
on 0:00:0300:8086 0:03:0380:8086 1:41:0380:8086
sees ZE_AFFINITY_MASK '0|1' -n 2 -g 1
ZE_AFFINITY_MASK=1.0 sees ZE_AFFINITY_MASK 1.0 "${one[@]}"
on 0:0a:0300:1002 1:41:0300:1002
sees $rocr 1 "${one[@]}"
on 0:00:0302:10de # as in a virtual machine
sees $cuda 0 "${one[@]}"

# ---- HIP reads CUDA's list too, and counts both within ROCm's. ----
on 0:03:0380:1002 1:41:0380:1002 2:82:1200:1002
sees "$rocr $hip $cuda" '0 unset unset' "${one[@]}"
HIP_VISIBLE_DEVICES=2 sees "$rocr $hip $cuda" '2 0 unset' "${one[@]}"
ROCR_VISIBLE_DEVICES=2,1 CUDA_VISIBLE_DEVICES=0 sees "$rocr $hip $cuda" '2 unset 0' "${one[@]}"
ROCR_VISIBLE_DEVICES=1,2 refused 'leave gpu:1' -x $hip=1 "${two[@]}"
on 0:03:0380:1002 1:41:0302:10de
sees "$rocr $hip $cuda" '0 0 -1' "${one[@]}"

# ---- Network cards ----
on 0:01:0200:8086:eno1 0:02:0207:15b3:ib0:mlx5_0
for case in all=eno1 ib0=ib0 mlx5_0:2=mlx5_0:2 'mlx5*=mlx5_0:1' ^eno1=mlx5_0:1 ^eno1,mlx5_0=ib0; do
    UCX_NET_DEVICES=${case%=*} sees UCX_NET_DEVICES "${case#*=}" --block a=network:1
    sees UCX_NET_DEVICES "${case#*=}" -x "UCX_NET_DEVICES=${case%=*}" --block a=network:1
done
UCX_NET_DEVICES=eno1,ib0 sees UCX_NET_DEVICES ib0 -x UCX_NET_DEVICES=^eno1 --block a=network:1
UCX_NET_DEVICES=lo refused 'the machine has network:0' --block a=network:1
UCX_NET_DEVICES=lo sees UCX_NET_DEVICES lo --block a=core:1

# ---- The drivers know better than the bus. ----
on 0:03:0302:10de 1:41:0302:10de 2:82:0302:10de
cc -shared -fPIC "$SOURCE/test/mpiexec/nvml.c" -o libnvidia-ml.so.1
(
    export HWLOC_THISSYSTEM=1 LD_LIBRARY_PATH=$PWD
    GPUS='' refused 'the machine has gpu:0' "${one[@]}"
    export GPUS='82- 03x 41-'
    refused 'needs gpu:3, but the machine has gpu:2' --block a=gpu:3
    sees $cuda '0|1' -bind-to none -n 2 -g 1
    CUDA_VISIBLE_DEVICES=GPU-82 placed 7 gpu1 -bind-to none -g 1 x
    CUDA_VISIBLE_DEVICES=GPU-03,0 refused 'leaves only 0' -g 1
    GPUS='032 41- 820'
    sees $cuda 'MIG-03-1|MIG-03-2|GPU-41-0' -bind-to none -n 3 -g 1
    refused 'the machine has gpu:3' --block a=gpu:4
    CUDA_VISIBLE_DEVICES=MIG-03-2 placed 7 gpu0.1 -bind-to none -g 1 x
    CUDA_VISIBLE_DEVICES=0 refused 'the machine has gpu:1' "${two[@]}"
)
unshare --map-root-user --mount true || skip "a mock of AMD's driver needs namespaces"
unshare --map-root-user --mount bash "$0" inside
