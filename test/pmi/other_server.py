"""Under a PMI-1 server that is not ours, and that this script plays for one rank."""
# test:
import os
import socket
import subprocess

ANSWERS = {
    "init": "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0",
    "get_appnum": "cmd=appnum appnum=0",
    "get_universe_size": "cmd=universe_size size=1",
    "get_my_kvsname": "cmd=my_kvsname kvsname=pretended",
    "put": "cmd=put_result rc=0",
    "barrier_in": "cmd=barrier_out",
    "get": "cmd=get_result rc=0 value=(vector,(0,1,1))",
    "finalize": "cmd=finalize_ack",
}


def serve(longest_value):
    """The rank's status and its errors."""
    answers = ANSWERS | {"get_maxes": f"cmd=maxes vallen_max={longest_value}"}
    ours, theirs = socket.socketpair()
    variables = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": "0", "PMI_SIZE": "1"}
    rank = subprocess.Popen(["./rank"], env=os.environ | variables, pass_fds=[theirs.fileno()],
                            stderr=subprocess.PIPE, text=True)
    theirs.close()
    with ours, ours.makefile() as requests:
        for line in requests:
            assert line.startswith("cmd="), f"a part of the spawn was sent: {line}"
            command = line.split()[0].removeprefix("cmd=")
            if command == "abort":
                break
            ours.sendall(f"{answers[command]}\n".encode())
    errors = rank.communicate()[1]
    return rank.returncode, errors


subprocess.run(["bash", "-c", '. "$SOURCE/test/support/check.sh"; compile pmi/other_server.c rank'],
               check=True)
status, errors = serve(1024)
assert status == 0, errors
status, errors = serve(1)
assert status != 0 and "vallen_max=1" in errors, errors
