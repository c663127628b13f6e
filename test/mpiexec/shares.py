# test:
"""The default binding, for every number of ranks on several machines."""
import os
import subprocess

os.environ.pop("OMP_NUM_THREADS", None)


def shares(machine, ranks, *options):
    table = subprocess.run([os.environ["MPIEXEC"], "--dry-run", *options, "-n", str(ranks), "x"],
                           env=os.environ | {"HWLOC_SYNTHETIC": machine}, check=True, text=True,
                           capture_output=True).stdout
    result = []
    for row in table.splitlines()[1:]:
        runs = [[int(end) for end in run.split("-")] for run in row.split()[4].split(",")]
        result.append([cpu for run in runs for cpu in range(run[0], run[-1] + 1)])
    return result


def could_keep_inside(parts, cores, ranks):
    """Whether equal shares of `parts` runs of `cores` cores need not straddle two of them."""
    least = parts * cores // ranks
    fewest, most = -(-cores // (least + 1)), cores // least
    return fewest <= most and parts * fewest <= ranks <= parts * most


def check(packages, cores, threads):
    machine = f"package:{packages} core:{cores} pu:{threads}"
    for ranks in range(1, packages * cores * threads + 1):
        cut = shares(machine, ranks)
        case = f"{ranks} ranks on {machine}: {cut}"
        assert sum(cut, []) == list(range(packages * cores * threads)), f"not a partition: {case}"
        sizes = [len(share) for share in cut]
        if ranks <= packages * cores:
            assert all(size % threads == 0 for size in sizes), f"a core is divided: {case}"
            assert max(sizes) - min(sizes) <= threads, f"unequal: {case}"
            inside = could_keep_inside(packages, cores, ranks)
        else:
            on_core = [sum(share[0] // threads == core for share in cut)
                       for core in range(packages * cores)]
            assert min(on_core) >= max(max(on_core) - 1, 1), f"uneven cores: {case}"
            inside = True
        if inside:
            assert all(share[0] // (cores * threads) == share[-1] // (cores * threads)
                       for share in cut), f"a share straddles packages: {case}"


for shape in (1, 1, 1), (1, 7, 1), (2, 8, 2), (3, 5, 1), (4, 6, 1), (2, 3, 4):
    check(*shape)

# Options that bind also use every core before any second thread.
for options in ("-bind-to", "core"), ("-map-by", "package"):
    used = {share[0] // 2 for share in shares("package:2 core:8 pu:2", 17, *options)}
    assert len(used) == 16, f"{options} uses {len(used)} cores of 16"
