#!/bin/bash
# The channel's tests pass on conda-forge's UCX 1.22 too.
# test: layouts=ucx slow timeout=600
. "$SOURCE/test/support/check.sh"

need_program micromamba
environment=$(conda_environment ucx-1.22 ucx=1.22)
# Only UCX's own libraries come from there.
mkdir lib
ln -s "$environment"/lib/libuc[mpst].so.0 "$environment/lib/ucx" lib
export LD_LIBRARY_PATH=$PWD/lib
expect 0 'UCX 1\.22' "$PREFIX/bin/sluice-info"

unset SLUICE_CHANNELS
python3 "$SOURCE/test/run" --prefix "$PREFIX" --layouts ucx,mixed \
    ucx/{dead_peer,loading,order,other_job,sender_away,{parallel,worker}_threads} \
    init/local_sessions memory/{remote,watched}
