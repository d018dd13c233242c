"""Python threads that share frames get what one thread gets."""

import gc
import itertools
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module

import numpy as np
import pytest

import torchframe as ta
from support import calls
from support.processes import run_fresh
from support.results import plain
from support.scenes import ROUNDS, SUBJECTS, Scene, naming
from torchframe import _core


@contextmanager
def hurried():
    before = sys.getswitchinterval()
    sys.setswitchinterval(2e-5)
    try:
        yield
    finally:
        sys.setswitchinterval(before)


def together(work, n_threads=3):
    """Runs work(number) on each of the threads, all starting at once, and gives the results."""
    start = threading.Barrier(n_threads)

    def begin(number):
        start.wait()
        return work(number)

    with hurried(), ThreadPoolExecutor(n_threads) as executor:
        return list(executor.map(begin, range(n_threads)))


@contextmanager
def meanwhile(disturb):
    """Another thread calls disturb(turn) over and over."""
    done = threading.Event()

    def repeat():
        turn = 0
        while not done.wait(1e-5):
            disturb(turn := turn + 1)

    with hurried(), ThreadPoolExecutor(1) as executor:
        disturbing = executor.submit(repeat)
        try:
            yield
        finally:
            done.set()
            disturbing.result()


def share(scene, sources, rounds):
    """Two threads keep to the same call, more or less, and a third goes the other way."""
    functions = [(source, scene.call(source)) for source in sources]
    before, expected = scene.state(), {source: plain(call()) for source, call in functions}

    def work(number):
        for source, call in functions[:: -1 if number == 2 else 1] * rounds:
            with naming(source):
                is_right = plain(call()) == expected[source]
                assert is_right

    together(work)
    assert scene.state() == before


@pytest.mark.parametrize("subject", SUBJECTS)
def test_every_call(scene, subject):
    share(scene, calls.SUBJECTS[subject], 2 * ROUNDS)


def test_large_calls_while_the_number_of_threads_changes(large_scene, pool):
    with meanwhile(lambda turn: ta.set_num_threads(1 + turn % 4)):
        share(large_scene, calls.MAJOR, ROUNDS)


def test_compiling_one_function_while_its_plans_are_dropped(eager):
    """There are more closures than a function keeps plans, and more functions than are kept."""
    values = np.arange(20_000)
    column, few = ta.Column(values), ta.Column([1])
    others = [eval(f"lambda x: {n}") for n in range(300)]

    def work(number):
        for turn in range(30 * ROUNDS):
            factor = (turn + number) % 11
            result = column.map(lambda x, factor=factor: x * factor)
            assert np.array_equal(result.to_numpy(), values * factor)

    _core.swap_rows_worth_compiling(10_000)
    with meanwhile(lambda _: [few.map(each) for each in others]):
        together(work)


def test_rebinding_columns_while_kernels_read_them():
    """Nothing else holds the old columns, so their memory goes as soon as a call lets it."""
    rows, scene = np.arange(20_000), Scene()
    frame = scene.names["df"] = ta.DataFrame({"a": rows, "b": rows % 7})
    sources = ["df.map(lambda r: r.a + r.b)", "df.filter(lambda r: r.a > 5)", "df[df['b'] > 5]"]
    sources += [
        "df[::2]",
        "df.sort('b')",
        "df.groupby('b').sum()",
        "ta.dcor(df[:300], df['b'][:300])",
    ]

    def rebind(turn):
        frame["a"] = rows[:: 1 if turn % 2 else -1]

    possible = {source: [] for source in sources}
    for turn in range(2):
        rebind(turn)
        for source, results in possible.items():
            results.append(plain(scene.call(source)()))
    with meanwhile(rebind):
        for source in sources * 5 * ROUNDS:
            assert plain(scene.call(source)()) in possible[source], source


METHODS = """
    to_pydict() to_arrow() to_numpy(fill=0) to_pandas() to_csv() __repr__() _repr_html_() sort('a')
    groupby('b').sum() join(nums,'b',right_on='k') sum() mean() count() nunique() quantile()
    cumsum() describe() value_counts() dcor() abs() ceil() floor() round() log() clip(0,me['a'])
    is_null() fill_null(me['a']) cast(dt.float32) drop_null() drop_duplicates() where(me['a']>1)
    assign(c=me['a']+me['a']) select('*',c=me['a'].cumsum()+me['a']) drop(['b']) rename(str.upper)
    reorder(['b','a']) shuffle(seed=1) sample(2,seed=1) random_split([.5,.5],seed=1)
    append([(7,8)]) transform(lambda*c:c[0]) map(lambda*r:r[0].a*len(r[0]),compile='never')
"""
WHOLE_FRAME = calls.lines("df.@", *METHODS.split())
WHOLE_FRAME += ["pickle.loads(pickle.dumps(df))", "ta.concat([df])", "list(df.batch(2))"]


def with_change_at(step, change, call):
    """Makes the change just before the step-th function is called, as another thread might."""
    steps = itertools.count()
    sys.setprofile(lambda _, event, __: "call" in event and next(steps) == step and change())
    try:
        result = call()
    except (KeyError, ValueError, TypeError) as error:
        result = error
    finally:
        sys.setprofile(None)
    return plain(result), next(steps)


def test_a_method_sees_its_frame_at_one_moment():
    scene = Scene()
    original = ta.DataFrame({"a": [3, 1, 2], "b": [1, 1, None], "extra": [4, 5, 6]})

    def change():
        scene.names["df"]["a"] = [1.5, 7.0, 0.5]

    def delete():
        del scene.names["df"]["extra"]

    def outcome(call, step, change):
        scene.names["df"] = original.copy()
        return with_change_at(step, change, call)

    torn = set()
    for source, alter in itertools.product(WHOLE_FRAME, [change, delete]):
        call = scene.call(source)
        outcome(call, -1, alter)  # imports, and fills caches
        (after, _), (before, n_steps) = outcome(call, 0, alter), outcome(call, -1, alter)
        for step in range(1, n_steps, 1 + n_steps // (15 * ROUNDS)):
            if outcome(call, step, alter)[0] not in (before, after):
                torn.add(source)
    assert not torn, "\n".join(sorted(torn))


@pytest.mark.parametrize("size", [10, 60_000], ids=["copied", "probed in place"])
def test_changing_what_a_function_reads_meanwhile(pool, size):
    """Each row sees some version, and the texts of old versions are freed at once."""
    table = {n: f"{n}:0" for n in range(size)}
    names = [f"{n}:0" for n in range(size)]
    keys = ta.Column(np.arange(40_000) % 10)

    def disturb(turn):
        for n in range(10):
            table[n] = names[n] = f"{n}:{turn}" + "." * (turn % 100)
        if turn % 2:
            table.update(dict.fromkeys(range(-50, 0), ""))
            names.extend([""] * 50)
        else:
            for n in range(-50, 0):
                del table[n], names[-1]

    with meanwhile(disturb):
        for function in [lambda key: table[key], lambda key: names[key]] * 4 * ROUNDS:
            result = keys.map(function)
            assert result.str.fullmatch(r"\d:\d+\.*").all()
            assert (result.str[:1].cast(keys.dtype) == keys).all()


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_first_uses_at_once(tmp_path, seed):
    run_fresh(race, str(tmp_path), seed)


def race(folder, seed):
    """Each thread goes through the subjects from a different one, with nothing imported yet."""
    for library in ("pandas", "pyarrow.csv", "pyarrow.parquet", "pyarrow.compute"):
        import_module(library)  # their own imports may not race
    scene, random = Scene(folder=folder), np.random.default_rng(seed)
    subjects = [calls.SUBJECTS[name] for name in SUBJECTS if name not in ("profiles", "tensors")]
    compiled = [source for source in calls.ROW_FUNCTIONS if '"always"' in source]
    orders = [
        [each[random.integers(len(each))] for each in [*subjects, *[compiled] * 6]]
        for _ in range(6)
    ]

    def work(number):
        order = np.random.default_rng([seed, number]).permutation(orders[number]).tolist()
        return [(source, attempt(source)) for source in order]

    def attempt(source):
        with naming(source):
            return plain(scene.call(source)())

    for results in together(work, len(orders)):
        for source, result in results:
            assert result == attempt(source), source


def test_a_rule_that_another_thread_has_just_imported():
    run_fresh(overtake_a_search)


def overtake_a_search():
    """Between a miss and the search of the late families, another thread imports them all."""
    from torchframe._compiler import rules

    search = rules._find_late

    def overtaken(*keys):
        search(("nothing",))
        return search(*keys)

    rules._find_late = overtaken
    assert ta.Column(["a"]).map(lambda s: s.upper(), compile="always").to_pylist() == ["A"]


def test_two_doors_to_one_package():
    run_fresh(enter_by_two_doors)


def enter_by_two_doors():
    """One thread is in a package's __init__ when another asks for one of its modules."""
    column = ta.Column([1.0, 2.0, 4.0])
    inside, asked = threading.Event(), threading.Event()

    def watch(frame, event, _):
        if event != "call" or "importlib" not in frame.f_code.co_filename:
            return
        place = frame.f_code.co_name, frame.f_locals.get("name")
        if place == ("_find_spec", "torchframe._exchange"):
            inside.set()
            asked.wait(0.5)
        elif place == ("_find_and_load_unlocked", "torchframe._exchange.common"):
            asked.set()

    def work(number):
        if number:
            inside.wait(60)
        sys.setprofile(watch)
        return ta.apply.__name__ if number else column.to_numpy().tolist()

    assert together(work, 2) == [[1.0, 2.0, 4.0], "apply"]
    assert inside.is_set()


def test_a_collection_while_a_plan_is_looked_up():
    run_fresh(map_during_collections)


def map_during_collections():
    """On 3.11 any allocation may collect, and a finalizer then lets another thread run."""
    lists, numbers = ta.Column([[1, 2]]), ta.Column([5])

    def count():
        return lists.map(lambda items: len(items), compile="always").to_pylist()

    def other(*_):
        numbers.map(lambda n: -n, compile="always")

    other()
    count()
    gc.freeze()
    gc.callbacks.append(other)
    for threshold in range(1, 20):
        gc.set_threshold(threshold)
        gc.collect()
        assert count() == [2]
