"""mpiexec answers each of a rank's requests, whatever its fields are. Run by mpiexec, this script
is that rank."""
# test:
import os
import random
import socket
import subprocess
import sys

COMMANDS = """get_maxes get_appnum get_universe_size get_my_kvsname put get barrier_in publish_name
    lookup_name unpublish_name spawn resource_block query_block allocation_request""".split()
KEYS = """key value service port name directive unit0 unit1 unit9 nprocs totspawns arg1
    info_key_0 info_val_0 preput_key_0 preput_val_0 rc""".split()
VALUES = ["", "a", "b", "0", "1", "-1", "99999999999", "%", "%0", "%00", "%0A", "=", "\xff",
          "x" * 5000, "wdir", "env", "resource_block", "1:1", "2:1", "3:1", "2:-1", "999:1", ":"]


def noisy_request(chance):
    command = chance.choice(COMMANDS)
    fields = {key: chance.choice(VALUES) for key in chance.sample(KEYS, chance.randrange(12))}
    if command == "spawn":
        # No program has this name, and as the last part of its request it is answered.
        fields |= {"execname": "./missing", "spawnssofar": "1", "totspawns": "1"}
    return " ".join(f"{key}={value}" for key, value in {"cmd": command, **fields}.items())


def be_the_rank():
    chance = random.Random(8)
    wire = socket.socket(fileno=int(os.environ["PMI_FD"]))
    answers = wire.makefile("rb")
    refused = 0
    for _ in range(5000):
        request = noisy_request(chance)
        wire.sendall(f"{request}\n".encode())
        answer = answers.readline()
        assert answer.startswith(b"cmd="), (request, answer)
        refused += b" rc=-1" in answer
    assert 1000 < refused < 4000, refused

    # Near the limit of a message, and over the size of a socket's usual buffer.
    value = b"v" * 260000
    wire.sendall(b"cmd=put key=long value=" + value + b"\ncmd=get key=long\n")
    assert b" rc=0" in answers.readline()
    assert b" value=" + value + b" " in answers.readline()


if sys.argv[1:] == ["rank"]:
    be_the_rank()
else:
    subprocess.run([os.environ["MPIEXEC"], sys.executable, __file__, "rank"], check=True)
