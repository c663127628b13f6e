"""Reports give the program's own file and line, from Python and Fortran and under other MPIs'
compilers and launchers."""
# test: timeout=600 unsanitized
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
from profiles import SOURCE, line_with, rows, run  # noqa: E402

PREFIX = Path(os.environ["PREFIX"])
HERE = SOURCE / "test/profile"
FORTRAN = """use mpi_f08
integer :: values(4) = 0
call MPI_Init()
call MPI_Barrier(MPI_COMM_WORLD)
call MPI_Bcast(values(1:4:2), 2, MPI_INTEGER, 0, MPI_COMM_WORLD)
call MPI_Finalize()
end
"""
MPI4PY = """from mpi4py import MPI
from mpi4py.util import pkl5
MPI.COMM_WORLD.Barrier()
pkl5.Intracomm(MPI.COMM_WORLD).bcast("text")
if __import__("sys").argv[1:]:
    MPI.COMM_WORLD.recv(source=0)
"""


def conda_python(name, *packages):
    script = '. "$SOURCE/test/support/check.sh"; conda_environment "$@"'
    folder = subprocess.check_output(["bash", "-c", script, "-", name, *packages], text=True)
    return f"{folder.strip()}/bin/python"


class Languages(unittest.TestCase):
    def need(self, program):
        if not shutil.which(program):
            self.skipTest(f"{program} is not installed")

    def check_script(self, python):
        def report(end, *options, **more):
            return run(*options, python, HERE / "script.py", PREFIX / "lib/libmpi.so.12", end,
                       **more).stderr

        def at(mark):
            return f"{HERE}/{line_with('script.py', mark)}"

        self.assertIn(("MPI_Barrier", line_with("script.py", "barrier")),
                      rows(report("well", "--profile")))
        frames = f" {at('receive')}, in échange\n    from {at('caller')}, in <module>\n"
        self.assertIn(frames, report("deadlock", status=125))
        self.assertIn(frames, report("error", status=6))
        self.assertIn(f"{at('crash')}, in <module>\n", report("crash", status=139))

    def test_own_python(self):
        self.check_script(sys.executable)

    def test_pythons_of_conda_forge(self):
        self.need("micromamba")
        for version in os.environ.get("PYTHON_VERSIONS", "3.14").split():
            self.check_script(conda_python(f"python-{version}", f"python={version}"))

    def test_mpi4py(self):
        self.need("micromamba")
        python = conda_python("mpich-python", "mpich=5.0", "mpi4py", "h5py=*=mpi_mpich*",
                              "petsc=*=*real*", "petsc4py")
        Path("solve.py").write_text(MPI4PY)
        run("--drop-in", "--trace", "p.json", "-n", 2, python, "solve.py")
        trace = Path("p.json").read_text()
        self.assertRegex(trace, r'"MPI_Barrier".*/solve.py:3, in <module>"')
        self.assertRegex(trace, r'"MPI_Bcast.*/solve.py:4, in <module>"')
        report = run("--drop-in", "-n", 2, python, "solve.py", "hang", status=125).stderr
        self.assertRegex(report, r"\n    at /\S*/solve.py:6, in <module>\n")

    def test_fortran(self):
        self.need(PREFIX / "bin/mpifort")
        Path("solve.f90").write_text(FORTRAN)
        subprocess.run([PREFIX / "bin/mpifort", "-g", "solve.f90", "-o", "solve"], check=True)
        found = rows(run("--profile", "-n", 2, "./solve").stderr)
        self.assertIn(("MPI_Barrier", "solve.f90:4"), found)
        self.assertEqual(found["MPI_Bcast", "solve.f90:5"]["bytes"], "16 B")

    def test_program_and_launcher_of_mpich(self):
        self.need("mpicc.mpich")
        subprocess.run(["mpicc.mpich", "-g", SOURCE / "examples/uneven.c", "-o", "uneven"],
                       check=True)
        job = run("--drop-in", "--launcher", "hydra", "--profile", "--trace", "t.json", "-n", 2,
                  "./uneven")
        self.assertIn("sluice: profile of 2 ranks", job.stderr)
        self.assertRegex(job.stderr, r"MPI_Allreduce +uneven.c:\d+ +2 +200 +1.56 KiB")
        self.assertEqual(Path("t.json").read_text().count('"ph":"f"'), 200)


result = unittest.main(exit=False).result
if result.wasSuccessful() and result.skipped:
    print(result.skipped[0][1])
sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
