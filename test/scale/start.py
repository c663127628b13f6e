"""A rank's start does not grow with its job, but for a few bytes a peer. This is the launcher, and
the other ranks are only pretended."""
# test: layouts=ucx env=SLUICE_CHANNELS= unsanitized
import os
import socket
import subprocess

MOST_BYTES_A_PEER = 25


def answer_to(fields, size):
    # The first node has only the one rank that exists, and the others have 128 each.
    mapping = f"(vector,(0,1,1),(1,{size // 128 + 1},128))"
    return {
        "init": "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0",
        "get_appnum": "cmd=appnum appnum=0",
        "get_universe_size": f"cmd=universe_size size={size}",
        "get_maxes": "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024",
        "get_my_kvsname": "cmd=my_kvsname kvsname=pretended",
        "put": "cmd=put_result rc=0",
        "barrier_in": "cmd=barrier_out",
        "get": f"cmd=get_result rc=0 value={mapping}",
    }[fields["cmd"]]


def start(size):
    """The requests that the rank made, and the bytes that it allocated."""
    ours, theirs = socket.socketpair()
    variables = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": "0", "PMI_SIZE": str(size)}
    rank = subprocess.Popen(["./start"], env=os.environ | variables, pass_fds=[theirs.fileno()],
                            stdout=subprocess.PIPE)
    theirs.close()
    requests = []
    for line in ours.makefile():
        fields = dict(field.split("=", 1) for field in line.split())
        requests.append(fields["cmd"])
        ours.sendall(f"{answer_to(fields, size)}\n".encode())
    seen_size, allocated = map(int, rank.communicate()[0].split())
    assert seen_size == size and rank.returncode == 0
    return requests, allocated


subprocess.run(["bash", "-c", '. "$SOURCE/test/support/check.sh"; compile scale/start.c start'],
               check=True)
few_requests, few_bytes = start(1000)
many_requests, many_bytes = start(100000)
bytes_a_peer = (many_bytes - few_bytes) / 99000
print(f"{len(many_requests)} requests, {many_bytes} bytes, {bytes_a_peer:.1f} a peer")
assert many_requests == few_requests, (few_requests, many_requests)
assert 0 < bytes_a_peer <= MOST_BYTES_A_PEER
