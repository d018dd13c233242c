"""Parquet and Arrow IPC, against pyarrow, pandas and Polars."""

import io
import os
import pickle
import random
import subprocess
import sys
from datetime import datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import torchframe as ta
from support.arrow_samples import NATIVE
from torchframe import dtypes as dt
from torchframe._files import ipc, list_files, scan, write_parquet
from torchframe._files.parquet import reading
from torchframe._files.parquet.footer import Footer
from torchframe._files.sources import as_source

READERS = {"parquet": ta.read_parquet, "ipc": ta.read_ipc}
PEOPLE = ta.DataFrame({"a.b": [1, None], "名": ["x", ""], "z": [0.5, 1.0]}, index=["佐藤", "田中"])


@pytest.fixture(params=READERS)
def format(request):
    return request.param


def save(frame, path, format, **options):
    getattr(frame, f"to_{format}")(path, **options)
    return path


def assert_same(frame, expected):
    assert frame.to_arrow().equals(expected.to_arrow(), check_metadata=True)
    assert len(frame) == len(expected)


def scanned(file, columns=None, batch_rows=7):
    pairs = list(file.read(range(len(file.pieces)), columns, batch_rows))
    fractions = [done for _, done in pairs]
    assert fractions == sorted(fractions)
    assert not pairs or fractions[-1] == pytest.approx(1, abs=0.05)
    assert all(frame.dtype == file.empty(columns).dtype for frame, _ in pairs)
    return ta.concat([file.empty(columns), *(frame for frame, _ in pairs)])


@pytest.mark.parametrize("rows", [slice(None), slice(0, 0), slice(67, 149)])
def test_every_type_comes_back(tmp_path, format, rows):
    nested = pa.array([[datetime(2020, 1, 2)]] * 150, pa.list_(pa.timestamp("s")))
    seconds = pa.array(range(150), pa.time32("s"))
    frame = ta.DataFrame(pa.table(NATIVE | {"nested": nested, "seconds": seconds}))[rows]
    path = save(frame, tmp_path / "data", format)
    assert_same(READERS[format](path), frame)
    assert_same(scanned(pickle.loads(pickle.dumps(scan(path))), batch_rows=64), frame)


@pytest.mark.parametrize("frame", [PEOPLE, PEOPLE.reset_index(drop=True).set_index("名")])
@pytest.mark.parametrize("columns", [None, ["z", "a.b"], []])
def test_labels_and_chosen_columns(tmp_path, format, frame, columns):
    path = save(frame, tmp_path / "data", format)
    expected = (
        frame if columns is None else frame[columns] if columns else frame.drop(frame.columns)
    )
    assert_same(READERS[format](str(path), columns=columns), expected)
    assert_same(scanned(scan(path), columns), expected)
    assert scan(path).names == frame.columns


def test_rows_without_columns(tmp_path, format):
    path = save(PEOPLE, tmp_path / "data", format, index=False)
    assert READERS[format](path, columns=[]).shape == scanned(scan(path), []).shape == (2, 0)


def test_bad_columns(tmp_path, format):
    path = save(PEOPLE, tmp_path / "data", format)
    with pytest.raises(KeyError, match=r"no column 'a\.c'; did you mean 'a\.b'"):
        READERS[format](path, columns="a.c")
    with pytest.raises(ValueError, match="names 'z' twice"):
        READERS[format](path, columns=["z", "z"])


def test_file_objects(format):
    file = save(PEOPLE, io.BytesIO(), format)
    file.seek(0)
    assert_same(READERS[format](file), PEOPLE)
    with pytest.raises(TypeError, match="mode 'wb'"):
        save(PEOPLE, io.StringIO(), format)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(2),
        pd.Index(["a", "b"]),
        pd.Index([5, 3], name="id"),
        pd.Index([5, 3], name="n"),
        pd.MultiIndex.from_tuples([("a", 1), ("b", 5)], names=["k", None]),
    ],
)
def test_what_pandas_writes(tmp_path, index):
    theirs = pd.DataFrame({"n": [1.5, None], "c": pd.Categorical(["u", "v"])}, index=index)
    theirs.to_parquet(tmp_path / "data")
    assert_same(ta.read_parquet(tmp_path / "data"), ta.from_pandas(theirs))
    assert_same(scanned(scan(tmp_path / "data")), ta.from_pandas(theirs))


@pytest.mark.parametrize("writer", ["write_ipc", "write_ipc_stream"])
@pytest.mark.parametrize("compression", ["uncompressed", "zstd"])
def test_what_polars_writes(tmp_path, writer, compression):
    theirs = pl.DataFrame({"n": range(50), "s": [f"a text of {n} bytes" for n in range(50)]})
    getattr(theirs, writer)(tmp_path / "data", compression=compression)
    assert_same(ta.read_ipc(tmp_path / "data"), ta.DataFrame(theirs))
    assert_same(scanned(scan(tmp_path / "data"), ["s"]), ta.DataFrame(theirs)[["s"]])


def test_sparks_timestamps(tmp_path):
    table = pa.table({"until": [datetime(9999, 12, 31)]})
    pq.write_table(table, tmp_path / "data", flavor="spark", store_schema=False)
    assert ta.read_parquet(tmp_path / "data").to_pydict() == table.to_pydict()


def test_a_directory(tmp_path):
    for name, n in ("b.parquet", 2), ("a.parquet", 1), ("_c.parquet", 0), (".d.parquet", 0):
        ta.DataFrame({"n": [n]}).to_parquet(tmp_path / name)
    (tmp_path / "notes.txt").touch()
    assert [path.name for path in list_files(tmp_path)] == ["a.parquet", "b.parquet"]
    assert ta.read_parquet(tmp_path).to_pydict() == {"n": [1, 2]}
    (tmp_path / "year=2020").mkdir()
    with pytest.raises(FileNotFoundError, match="no Parquet files"):
        ta.read_parquet(tmp_path / "year=2020")
    PEOPLE.to_parquet(tmp_path / "year=2020" / "a.parquet")
    with pytest.raises(ValueError, match="subdirectory 'year=2020'"):
        ta.read_parquet(tmp_path)


@pytest.mark.parametrize("read", ["whole", "scan"])
def test_broken_files(tmp_path, format, read):
    path = save(PEOPLE, tmp_path / "data", format)
    read = READERS[format] if read == "whole" else lambda path: scan(path, format)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ValueError, match="data' is truncated: it ends at byte 100"):
        read(path)
    for content in b"", b"a,b\n1,2\n":
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"not an? (Parquet|Arrow IPC) file"):
            read(path)
    with pytest.raises(FileNotFoundError, match="absent"):
        read(tmp_path / "absent")


def test_damage_raises_or_reads_but_never_crashes(format):
    frame = ta.DataFrame(pa.table({key: NATIVE[key] for key in ("string", "list of structs")}))
    whole, draw, refused = save(frame, io.BytesIO(), format).getvalue(), random.Random(0), 0
    for _ in range(300):
        damaged = bytearray(whole)
        damaged[draw.randrange(len(whole))] ^= 1 << draw.randrange(8)
        try:
            READERS[format](io.BytesIO(damaged)).to_arrow().validate(full=True)
        except (ValueError, TypeError):
            refused += 1
    assert refused > 50


def test_a_mapped_file_outlives_its_replacement(tmp_path):
    path = save(ta.DataFrame({"n": range(10_000)}), tmp_path / "data", "ipc")
    before = pa.total_allocated_bytes()
    mapped = ta.read_ipc(path, memory_map=True)
    assert pa.total_allocated_bytes() - before < 10_000
    mapped[:5].to_ipc(path)
    assert mapped["n"].to_pylist() == list(range(10_000))


def test_scanned_frames_do_not_depend_on_the_file(tmp_path):
    path = save(PEOPLE, tmp_path / "data", "ipc")
    ((frame, _),) = scan(path).read(range(1), None, 10)
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
    assert_same(frame, PEOPLE)


def test_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(ipc, "_PIECE_ROWS", 40)
    monkeypatch.setattr(ipc, "_COMPRESSED_ROWS", 40)
    frame = ta.DataFrame({"n": range(100)})
    for format, options, pieces in [
        ("parquet", {"row_group_size": 40}, [40, 40, 20]),
        ("ipc", {}, [40, 40, 20]),
        ("ipc", {"compression": "zstd"}, [None] * 3),
    ]:
        file = scan(save(frame, tmp_path / "data", format, **options))
        assert list(file.pieces) == pieces
        parts = [part["n"] for part, _ in file.read(range(1, 3), None, 16)]
        assert ta.concat(parts).to_pylist() == list(range(40, 100))


@pytest.mark.parametrize("format", ["parquet", "ipc", "csv"])
def test_a_scan_notices_a_change_and_closes_its_file(tmp_path, format):
    file = scan(save(ta.DataFrame({"n": range(100)}), tmp_path / "data", format))
    file.empty(None)  # pyarrow opens a pipe of its own on first use
    before = len(os.listdir("/dev/fd"))
    batches = file.read(range(1), None, 10)
    next(batches)
    batches.close()
    assert len(os.listdir("/dev/fd")) <= before
    save(PEOPLE, file.path, format)
    with pytest.raises(RuntimeError, match="has changed since"):
        next(file.read(range(1), None, 10))


def test_small_frames_make_full_row_groups(tmp_path):
    frame, path = ta.DataFrame({"n": range(300_000)}), tmp_path / "data"
    write_parquet((frame[at : at + 700] for at in range(0, len(frame), 700)), path)
    assert scan(path).pieces == (131_072, 131_072, 37_856)
    assert pq.read_table(path).equals(frame.to_arrow())


def test_what_parquet_refuses(tmp_path):
    path = tmp_path / "data"
    with pytest.raises(TypeError, match="frame 1 has other columns, types or labels"):
        write_parquet([PEOPLE, PEOPLE.cast({"z": dt.float32})], path)
    with pytest.raises(ValueError, match="at least one frame"):
        write_parquet([], path)
    with pytest.raises(ValueError, match="rows that have no columns"):
        PEOPLE.drop(PEOPLE.columns).to_parquet(path, index=False)
    with pytest.raises(TypeError, match="Parquet cannot hold"):
        ta.DataFrame({"s": ta.Column([{}], dt.Struct([]))}).to_parquet(path)
    assert not list(tmp_path.iterdir())


def test_pyarrow_waits_for_the_first_use():
    code = "import sys, torchframe; assert 'pyarrow' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.binary()], ids=str)
@pytest.mark.parametrize("group_rows", [9000, 50_000])
def test_texts_are_the_same_however_they_are_read(tmp_path, threads, kind, group_rows):
    rows, path = range(40_000), tmp_path / "texts.parquet"
    columns = {
        "free": pa.array([f"text {i}" if i % 5 else None for i in rows], kind),
        "few": pa.array([["", "é", None, "x" * 40][i * i % 7 % 4] for i in rows], kind),
        "a.b": pa.array([f"{i}" if 9000 <= i < 18_000 else "k" for i in rows], kind),
        "a": pa.array([{"b": "nested"}] * len(rows)),
        "none": pa.nulls(len(rows), kind),
        "when": pa.array(rows, pa.timestamp("s")),
    }
    pq.write_table(pa.table(columns), path, row_group_size=group_rows)
    expected = ta.DataFrame(pa.table(columns))
    assert_same(ta.read_parquet(path), expected)
    assert_same(ta.read_parquet(path, columns=["few", "free"]), expected[["few", "free"]])
    assert_same(ta.read_parquet(path, columns=["free"]), expected[["free"]])
    assert_same(ta.stream(path, batch_size=10_000).collect(), expected)


def test_a_file_that_is_replaced_meanwhile_is_read_as_it_was(tmp_path, threads, monkeypatch):
    def write(mark, name):
        table = pa.table({"text": [f"{mark}{i}" for i in range(40_000)]})
        pq.write_table(table, tmp_path / name, row_group_size=9000)
        return ta.DataFrame(table)

    def replace_first(*arguments):
        os.replace(tmp_path / "new", tmp_path / "data")
        return Footer(*arguments)

    expected, _ = write("a", "data"), write("b", "new")
    monkeypatch.setattr(reading, "Footer", replace_first)
    assert_same(ta.read_parquet(tmp_path / "data"), expected)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("order", [["a", "a.b"], ["a.b", "a"]])
def test_a_name_that_is_also_the_path_of_a_field(tmp_path, threads, order):
    rows, path = range(40_000), tmp_path / "data"
    table = pa.table({"a": [{"b": "x", "c": i} for i in rows], "a.b": [f"{i}" for i in rows]})
    pq.write_table(table.select(order), path, row_group_size=9000)
    assert_same(ta.read_parquet(path), ta.DataFrame(table)[order])
    assert Footer(as_source(path), pq.ParquetFile(path), order).free_texts() == ["a.b"]


def test_files_are_read_in_an_exit_handler(tmp_path):
    frame = ta.DataFrame({"text": [f"{i}" for i in range(40_000)]})
    save(frame, tmp_path / "a.parquet", "parquet", row_group_size=9000)
    save(frame, tmp_path / "a.csv", "csv")
    code = (
        "import atexit, os, sys, torchframe as ta; ta.set_num_threads(2); os.chdir(sys.argv[1]); "
        "streams = [ta.stream('a.csv'), ta.stream('a.parquet')]; "
        "read = lambda: [ta.read_csv('a.csv'), ta.read_parquet('a.parquet')]; "
        "atexit.register(lambda: print(*map(len, read() + [s.collect() for s in streams])))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path]).split() == [b"40000"] * 4


def test_a_damaged_count_loses_no_rows(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"n": [7] * 300}), path, row_group_size=150, store_schema=False)
    whole, refused = path.read_bytes(), 0
    for at in (at for at in range(len(whole)) if whole[at : at + 2] == b"\xac\x02"):  # 150
        path.write_bytes(whole[:at] + b"\xa8" + whole[at + 1 :])
        for read in ta.read_parquet, lambda path: ta.stream(path).collect():
            try:
                assert len(read(path)) == 300
            except ValueError as error:
                refused += "is damaged: it gives 298 rows" in str(error)
    assert refused


def test_a_damaged_footer_of_texts_never_crashes():
    rows = range(1 << 15)
    table = pa.table({"first": ["x"] * len(rows), "second": ["y"] * len(rows)})
    file = io.BytesIO()
    pq.write_table(table, file, row_group_size=20_000, store_schema=False)
    whole, refused = file.getvalue(), 0
    for at in range(-8 - int.from_bytes(whole[-8:-4], "little"), -8):
        damaged = bytearray(whole)
        damaged[at] ^= 2
        try:
            ta.read_parquet(io.BytesIO(damaged))
        except ValueError as error:
            refused += "the file object" in str(error)
    assert refused > 50


@pytest.mark.parametrize("read", [ta.read_parquet, lambda path: ta.stream(path).collect()])
def test_a_damaged_category_names_the_file(tmp_path, read):
    table, path = pa.table({"k": ["abc"[i % 3] for i in range(40_000)]}), tmp_path / "t.parquet"
    pq.write_table(table, path, compression="none")
    whole = path.read_bytes()
    path.write_bytes(whole[:500] + b"\xff" + whole[501:])
    with pytest.raises(ValueError, match=r"t\.parquet' as Parquet"):
        read(path)


def test_the_footer_tells_categories_from_free_texts(tmp_path):
    rows = range(40_000)
    table = pa.table({"n": rows, "few": [f"{i % 9}" for i in rows], "all": [f"{i}" for i in rows]})
    pq.write_table(table, tmp_path / "t.parquet")
    for source in tmp_path / "t.parquet", io.BytesIO((tmp_path / "t.parquet").read_bytes()):
        footer = Footer(as_source(source), pq.ParquetFile(source), table.column_names)
        assert (footer.categories(), footer.free_texts()) == ([1], ["all"])


@pytest.mark.parametrize("cells", [1, 70, 299])
def test_a_long_parquet_file_is_read_in_runs_of_groups(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(reading, "_CELLS_AT_ONCE", cells)
    words = pa.array([f"w{i // 9}" for i in range(100)])
    table = pa.table({"n": range(100), "text": words, "coded": words.dictionary_encode()})
    pq.write_table(table, tmp_path / "long.parquet", row_group_size=7)
    assert ta.read_parquet(tmp_path / "long.parquet").to_pydict() == table.to_pydict()
