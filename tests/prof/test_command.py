"""python -m torchframe.prof, against the same script run by Python alone."""

import py_compile
import signal
import sys

import pytest

from support.profiles import both_modes, by_text, run, sampling
from torchframe.prof import load

SURROUNDINGS = """
import atexit, os, pickle, signal, sys, threading, time, traceback, __main__

class Point: pass

class Last:
    def __del__(self, write=os.write):
        write(1, b"finalized")

last = Last()

def depth():
    try:
        return depth() + 1
    except RecursionError:
        return 0

print(sys.argv, sys.orig_argv[1:], sys.path, __name__, __file__, __spec__ and __spec__.name)
print(sorted(globals()), type(__loader__).__name__, vars(__main__) is globals())
print(type(pickle.loads(pickle.dumps(Point()))), depth(), [depth() for _ in range(300)][-1])
print(sys.getprofile(), sys.gettrace(), threading.active_count(), sys.exc_info())
print(signal.getsignal(signal.SIGTERM), os.open(os.devnull, os.O_RDONLY), sorted(os.environ))
traceback.print_stack(file=sys.stdout)
atexit.register(print, "at exit")
threading.Thread(target=lambda: time.sleep(0.1) or print("last thread")).start()
"""


def compare(folder, source, *options, arguments=()):
    """The profile, once the script has done the same with and without the profiler."""
    plain = run(folder, source, arguments=arguments, profiled=False)
    profiled = run(folder, source, "-o", "out.json", *options, arguments=arguments)
    assert (profiled.returncode, profiled.stdout) == (plain.returncode, plain.stdout), (
        profiled.stderr
    )
    assert profiled.stderr.startswith(plain.stderr)
    report = profiled.stderr.removeprefix(plain.stderr)
    assert (
        report.startswith(("Profile of", "Lines are approximate"))
        and "most recent call" not in report
    )
    assert not list(folder.glob("torchframe-prof-*"))
    return load(folder / "out.json")


@pytest.fixture(autouse=True)
def own_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))


@sampling
@pytest.mark.parametrize(
    "arguments",
    [["script.py", "-o", "--", "a b"], ["-m", "script", "--mode"], ["folder/link.py"], ["folder"]],
)
def test_the_script_sees_what_it_would_without_us(tmp_path, arguments):
    (tmp_path / "folder").mkdir()
    for name in ("link.py", "__main__.py"):
        (tmp_path / "folder" / name).symlink_to("../script.py")
    assert any(
        row.function == "depth"
        for row in compare(tmp_path, SURROUNDINGS, arguments=arguments).lines()
    )


@both_modes
@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        "sys.exit(3)",
        "out = open(1, 'w', closefd=False); out.write('unclosed'); sys.exit()",
        "out = open(1, 'w', closefd=False); out.write('unclosed'); 1 / 0",
        "sys.exit('a message')",
        "raise ValueError('bad') from KeyError(1)",
        "sys.excepthook = lambda *error: traceback.print_tb(error[2]); 1 / 0",
        "signal.raise_signal(signal.SIGINT)",
        "os.kill(os.getpid(), signal.SIGTERM); sum(range(10**11))",
        "signal.signal(15, lambda *_: sys.exit(9)); signal.raise_signal(15)",
        "signal.signal(15, signal.SIG_DFL); os.kill(os.getpid(), 15); time.sleep(60)",
        "signal.raise_signal(signal.SIGHUP)",
        "threading.Timer(0.2, os.write, [1, b'ran on']).start(); signal.raise_signal(15)",
        "threading.Timer(0, os._exit, [7]).start(); time.sleep(0.2); print('ran on', flush=True)",
        "signal.setitimer(signal.ITIMER_REAL, 0.1); os._exit(-2)",
        "os._exit('seven')",
        "threading.Thread(target=os._exit, args=[5]).start(); time.sleep(60)",
        "os.chdir('/'); sys.stderr.close(); sys.path.clear(); os.environ.clear()",
        "sys.setrecursionlimit(20); signal.signal(signal.SIGCHLD, signal.SIG_IGN)",
    ],
)
def test_every_ending_leaves_a_profile(tmp_path, ending, mode):
    source = "import os, signal, sys, threading, time, traceback\n"
    source += f"time.sleep(0.1)\nprint('out')\n{ending}\n"
    profile = compare(tmp_path, source, "--mode", mode)
    assert 0.07 < by_text(profile)["time.sleep(0.1)"] < 0.5


def test_exit_functions_keep_their_order(tmp_path):
    source = """
    import atexit, time
    atexit.register(print, "cleanup")
    import multiprocessing
    context = multiprocessing.get_context("fork")
    context.Process(target=lambda: time.sleep(0.3) or print("child")).start()
    """
    assert compare(tmp_path, source).threads()["name"].to_pylist() == ["MainThread"] * 2


def test_a_compiled_script(tmp_path):
    (tmp_path / "script.py").write_text("import time; time.sleep(0.05); print(__file__)")
    py_compile.compile(tmp_path / "script.py", tmp_path / "script.pyc")
    assert len(compare(tmp_path, None, arguments=["script.pyc"]).lines()) > 0


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs concurrent.interpreters")
def test_subinterpreters(tmp_path):
    source = """
    from concurrent.futures import InterpreterPoolExecutor
    with InterpreterPoolExecutor(2) as pool:
        print(list(pool.map(eval, ["len([str(n) for n in range(300000)][:])"] * 4, [{}] * 4)))
    """
    assert len(compare(tmp_path, source).lines()) > 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_forked_child_does_not_copy_its_parents_heap(tmp_path):
    source = """
    import gc, os
    gc.disable()
    kept = [[] for _ in range(10**6)]
    if not os.fork():
        dirty = open("/proc/self/smaps_rollup").read().split("Private_Dirty:")[1]
        print(int(dirty.split()[0]) < 20000, flush=True)
        os._exit(0)
    os.wait()
    """
    assert run(tmp_path, source).stdout == "True\n"


def test_a_module_beside_the_script_wins(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/shlex.py").write_text("mine = True")
    (tmp_path / "sub/main.py").write_text("import shlex; print(shlex.mine)")
    assert compare(tmp_path, None, arguments=["sub/main.py"])._recording.title == "sub/main.py"


CHILDREN = """
import multiprocessing, os, sys, time
import numpy as np

class Job:
    def __call__(self, seconds):
        block = np.ones(10**6)
        time.sleep(seconds)
        return len(block)

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:  # which ends them by SIGTERM
        print(pool.map(Job(), [0.2] * 4))
"""


@both_modes
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_child_processes(tmp_path, method, mode):
    profile = compare(tmp_path, CHILDREN, "--mode", mode, arguments=["script.py", method])
    assert 0.7 < by_text(profile)["time.sleep(seconds)"] < 1.5
    assert by_text(profile, "alloc")["block = np.ones(10**6)"] == pytest.approx(32e6, rel=0.02)
    main = profile._recording.threads[0].pid
    assert by_text(profile, process=main)["time.sleep(seconds)"] == 0
    line = "with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:"
    assert by_text(profile)[line] == pytest.approx(by_text(profile, process=main)[line], abs=0.02)


@both_modes
def test_a_plain_fork_and_a_worker_that_outlives_the_block(tmp_path, mode):
    source = f"""
    import multiprocessing, os, sys, time
    from torchframe.prof import Profiler

    with Profiler(mode={mode!r}) as p:
        child = os.fork()
        time.sleep(0.2)
        if child:
            pool = multiprocessing.get_context("fork").Pool(1)
            pool.apply(exec, ["import time; time.sleep(0.3)", {{}}])
    if not child:
        sys.exit()
    os.waitpid(child, 0)
    p.profile.save("out.json")
    print(pool.apply(time.sleep, [1.2]), pool.apply(len, [[0] * 10**6]))
    pool.terminate()
    """
    done = run(tmp_path, source, profiled=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "None 1000000\n", "")
    profile = load(tmp_path / "out.json")
    assert 0.35 < by_text(profile)["time.sleep(0.2)"] < 0.8
    assert any(row.file == "<string>" and row.time > 0.25 for row in profile.lines())


@sampling
def test_system_calls_are_not_interrupted(tmp_path):
    source = """
    import ctypes, threading
    libc, failures = ctypes.CDLL(None), []

    def work():
        for _ in range(1500):
            sum(range(10000))
            failures.append(libc.usleep(100) or libc.poll(None, 0, 0))

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
    print(set(failures))
    """
    assert by_text(compare(tmp_path, source, "--interval", "0.0005"))["sum(range(10000))"] > 0


STRESS = """
import bdb, cProfile, gc, os, signal, sys, threading, time, trace, tracemalloc, warnings
import numpy as np

warnings.simplefilter("ignore")
end = time.monotonic() + float(os.environ.get("TORCHFRAME_TEST_SEEDS", 3))
ticks = []
signal.signal(signal.SIGPROF, lambda *_: ticks.append(1))
signal.setitimer(signal.ITIMER_PROF, 0.003, 0.003)

def descend():
    try:
        descend()
    except RecursionError:
        [0] * 50000

def generate(n):
    yield from generate(n - 1) if n else [np.ones(40000).copy()]

class Finalized:
    def __init__(self):
        self.itself, self.load = self, list(range(40000))[:]
    def __del__(self):
        exec("def f(): return [str(i) for i in range(99)]\\nf()", {})

def churn():
    descend(), list(generate(50)), Finalized(), sorted(range(999), key=lambda x: -x)

def short_threads():
    while time.monotonic() < end:
        threads = [threading.Thread(target=churn) for _ in range(3)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()

def fork():
    child = os.fork()
    if not child:
        churn()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

def hooked():
    sys.setprofile(lambda *_: None); list(generate(9)); sys.setprofile(None)

def debugged():
    debugger = bdb.Bdb()
    debugger.user_line = lambda frame: debugger.set_step()
    debugger.runcall(lambda: list(generate(9)))

def traced():
    tracemalloc.start(); list(generate(9)); tracemalloc.stop()

while time.monotonic() < end - 1.5:  # before threads: CPython's own tools are not safe with them
    churn(), fork(), hooked(), debugged(), traced(), gc.collect()
    cProfile.Profile().runcall(Finalized), trace.Trace(trace=False).runfunc(Finalized)
background = threading.Thread(target=short_threads)
background.start()
while time.monotonic() < end:
    churn(), fork(), hooked()
background.join()
signal.setitimer(signal.ITIMER_PROF, 0)
print(len(ticks) > 10)
"""


@pytest.mark.parametrize(
    "options", [["--interval", "0.0002"], ["--no-memory"], ["--torture"], ["--mode", "calls"]]
)
def test_stress(tmp_path, options):
    done = run(tmp_path, STRESS, "-o", "out.json", *options)
    assert (done.returncode, done.stdout) == (0, "True\n"), done.stderr
    assert any(row.function == "descend" for row in load(tmp_path / "out.json").lines())


def test_show_and_convert(tmp_path):
    run(tmp_path, "import time; time.sleep(0.05)", "-o", "out.json")
    (tmp_path / "script.py").unlink()
    assert "time.sleep(0.05)" in run(tmp_path, None, arguments=["--show", "out.json"]).stderr
    assert run(tmp_path, None, arguments=["--show", "out.json", "-o", "out.html"]).returncode == 0
    assert (tmp_path / "out.html").read_text().lower().startswith("<!doctype html>")


def test_a_profile_that_cannot_be_saved_is_rescued(tmp_path):
    (tmp_path / "gone").mkdir()
    done = run(tmp_path, "import os; os.rmdir('gone')", "-o", "gone/out.html")
    (rescued,) = tmp_path.glob("profile-*.json")
    assert str(rescued) in done.stderr and load(rescued)._recording.title == "script.py"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.py"], "cannot open the script 'absent.py'"),
        (["-m", "absent"], "no module named 'absent'"),
        (["-o", "absent/out.json", "script.py"], "absent"),
        (["-o", "out.txt", "script.py"], ".speedscope.json"),
        (["--show", "script.py"], "script.py"),
        (["--show", "absent.json"], "absent.json"),
        (["--interval", "0", "script.py"], "interval must be"),
    ],
)
def test_mistakes_get_one_line_before_the_run(tmp_path, arguments, message):
    done = run(tmp_path, "print('ran')", arguments=arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and done.stderr.count("\n") == 1


def test_a_syntax_error_is_pythons(tmp_path):
    plain, profiled = (run(tmp_path, "x = (1,", profiled=profiled) for profiled in (False, True))
    assert (profiled.returncode, profiled.stderr) == (plain.returncode, plain.stderr)


def test_a_nested_profiler(tmp_path):
    done = run(tmp_path, "from torchframe.prof import lineprof; lineprof(list)")
    assert done.returncode == 1 and "profilers cannot be nested" in done.stderr


def test_sigterm_is_the_cause_of_death(tmp_path):
    assert (
        run(tmp_path, "import os; os.kill(os.getpid(), 15); input()").returncode == -signal.SIGTERM
    )
