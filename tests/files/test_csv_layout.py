"""Files as people save them: encodings, separators, titles, ragged rows and quotes."""

import bz2
import csv
import gzip
import io
import random
from datetime import date

import pytest

import torchframe as ta
from torchframe._files import scan

CLEAN = "id,name,price,day\n007,José,1234.5,2021-03-14\n012,Zoë,,2021-04-03\n300,Al,-0.25,\n"
EXPECTED = {
    "id": ["007", "012", "300"],
    "name": ["José", "Zoë", "Al"],
    "price": [1234.5, None, -0.25],
    "day": [date(2021, 3, 14), date(2021, 4, 3), None],
}
LINES = CLEAN.splitlines()
GERMAN = CLEAN.replace(",", ";").replace("1234.5", "1.234,5").replace("0.25", "0,25")

SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": GERMAN,
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "Excel's hint": "sep=;\r\n" + GERMAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr cr lf": CLEAN.replace("\n", "\r\r\n"),
    "no last break": CLEAN.rstrip(),
    "title": "Sales report\n" + CLEAN,
    "title and gap": "Sales report\nMarch\n\n" + CLEAN,
    "padded title": "Sales report;;;\n;;;\n" + GERMAN,
    "comments": "# made by a tool, today\n#\n" + CLEAN,
    "empty rows": "\n\n" + "\n\n".join(LINES) + "\n,,,\n  \n , , , \n\n",
    "spaces": "".join(f" {line.replace(',', ' , ')}\t\n" for line in LINES),
    "space before a quote": CLEAN.replace(",1234.5", ', "1,234.5" '),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in [*LINES, ",,,"]),
    "last separators": CLEAN.replace("\n", ",\n"),
    "last separators below": LINES[0] + "\n" + ",\n".join(LINES[1:]) + ",\n",
    "last separator above": CLEAN.replace("day", "day,"),
    "margin": "".join(f",{line}\n" for line in LINES),
    "missing": CLEAN.replace(",,", ",N/A,").replace(",\n", ",-\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bz2 of utf-16": bz2.compress(CLEAN.encode("utf-16")),
    **{name: CLEAN.encode(name) for name in "utf-8-sig utf-16 utf-16-be utf-32 cp1252".split()},
}


def streamed(path, **options):
    file = scan(path, **options)
    return ta.concat([file.empty(None), *(frame for frame, _ in file.read(range(1), None, 50))])


@pytest.fixture(params=[ta.read_csv, streamed])
def read(request, saved):
    return lambda content, **options: request.param(saved(content), **options).to_pydict()


@pytest.mark.parametrize("form", SAME)
def test_the_same_table(read, form):
    assert read(SAME[form]) == EXPECTED


def test_file_objects():
    for file in io.StringIO("\ufeff" + CLEAN), io.BytesIO(SAME["gzip"]):
        assert ta.read_csv(file).to_pydict() == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("cp932", text) for text in ["佐藤", "表|ソ", "東京タワー", "アイス"]),
        *(("cp1252", text) for text in ["São Paulo", "£5", "It’s 5°C – “hot”", "Größe"]),
    ],
)
@pytest.mark.parametrize("before", [0, 300])
def test_an_encoding_that_shows_early_or_late(read, small_blocks, encoding, text, before):
    content = ("n,s\n" + "1,a\n" * before + f"2,{text}\n").encode(encoding)
    assert read(content)["s"] == ["a"] * before + [text]


def test_an_uncertain_or_wrong_encoding(read):
    russian = "n,s\n1,a\n2,Иванов из Москвы\n".encode("cp1251")
    with pytest.raises(ValueError, match=r"line 3: .* uncertain; name it, as in encoding="):
        read(russian)
    assert read(russian, encoding="cp1251")["s"] == ["a", "Иванов из Москвы"]
    with pytest.raises(ValueError, match=r"line 5: .* not valid utf-8.*encoding="):
        read(CLEAN.encode() + b"4,\xe9,1,\n")
    with pytest.raises(ValueError, match=r"damaged .* encoding="):
        read(CLEAN.encode("utf-16")[:-1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header and no rows"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], r"table\.csv' as gzip: Truncated"),
        (b"PK\x03\x04...", "Excel workbook"),
        (b"PAR1\x15\x04", "read_parquet"),
        ("a,b\n1,2\n\n3\n4,5\n", "line 4: '3' has 1 cell, but the table has 2; on_bad_lines='pad'"),
        ('a,b\n"x\ny",2\n3,4,5\n6,7\n', "line 4: '3,4,5' has 3 cells.*on_bad_lines="),
        ("a,b\n1,2,3\n4,5,6\n", "line 2: '1,2,3' has 3 cells"),
        ("a,b\nx,y,z\np,q,r\n", "line 2: 'x,y,z' has 3 cells"),
        ("a,b,c\nx,y\np,1\nq,2\n", "line 2: 'x,y' has 2 cells"),
        ("a,b\n1,2\n2 rows\n", "line 3: .*skipfooter="),
        ('a,b\n1,"x\n2,y\n', "line 2: .* never closed.*quotechar=None"),
        ('a,b\n1,x\n2,"y', "line 3: .* never closed"),
        ('a,b\n1,"x\n2,y\n3,"z"\n', "line 2: .* after its closing quote"),
        ('a,b\n1,"Hi" she said\n', "line 2: .* after its closing quote"),
        ("a,b;c\nx,y;z\n", "separated by ';' or by ','; say which with sep="),
    ],
)
def test_broken_files(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a,b\n", {}, {"a": [], "b": []}),
        ("", {"names": ["a"]}, {"a": []}),
        ("a,a,,a.1\n1,2,3,4\n", {}, {"a": [1], "a.2": [2], "Unnamed: 2": [3], "a.1": [4]}),
        ('"a\nb",c\n"x\r\n\ny","""q"""\n', {}, {"a\nb": ["x\r\n\ny"], "c": ['"q"']}),
        ('a,b\n5" pipe,"x\ny"\n', {}, {"a": ['5" pipe'], "b": ["x\ny"]}),
        ('a,b\n"x,y\n', {"quotechar": None}, {"a": ['"x'], "b": ["y"]}),
        ("a,b\n'x,y', z \n", {"quotechar": "'", "strip": False}, {"a": ["x,y"], "b": [" z "]}),
        ('a,b\n" x ", y\n', {}, {"a": [" x "], "b": ["y"]}),
        ("a,b\n1,x\n, \n2,y\n", {"columns": "a"}, {"a": [1, 2]}),
        ('a,b\n1, "x\n2,y"\n', {"columns": "a"}, {"a": [1]}),
        ("a\0b,c\n1,x\0y\n", {}, {"a\0b": [1], "c": ["x\0y"]}),
        ("a,b\n1,2\n", {"index_col": "a", "columns": ["a", "b"]}, {"b": [2]}),
        ("a b\n1 2\n", {"sep": " "}, {"a": [1], "b": [2]}),
        ("price\n1,5\n2,25\n", {}, {"price": [1.5, 2.25]}),
        ("tags\na;b\nc\nd;e\nf;g\n", {}, {"tags": ["a;b", "c", "d;e", "f;g"]}),
        ("Name;Price, EUR\nx;1,5\n", {}, {"Name": ["x"], "Price, EUR": [1.5]}),
        ("Title\nland,2019,2020\nx,1,2\n", {}, {"land": ["x"], "2019": [1], "2020": [2]}),
        ("a,b\n\nx,y\nz,w\n", {}, {"a": ["x", "z"], "b": ["y", "w"]}),
        ("1,2\n3,4\n", {"header": None}, {"0": [1, 3], "1": [2, 4]}),
        ("1,2\n3,4\n", {"names": "x y".split()}, {"x": [1, 3], "y": [2, 4]}),
        ("1,2\n3,4\n", {"names": "x y".split(), "header": 0}, {"x": [3], "y": [4]}),
        ("x,y\n\na,b\n1,2\n", {"header": 1}, {"a": [1], "b": [2]}),
        ("x,y\na,b\n1,2\nsum,2\n\n", {"skiprows": 1, "skipfooter": 1}, {"a": [1], "b": [2]}),
        ("a\n1\n", {"skipfooter": 5}, {"a": []}),
        ('a,b\n1,2\n\n3,4\nx,"\n', {"nrows": 2}, {"a": [1, 3], "b": [2, 4]}),
        ("a,b\n1,2\n", {"nrows": 0}, {"a": [], "b": []}),
        (
            "a,b\n1,2\n\n,\n",
            {"skip_blank_lines": False},
            {"a": [1, None, None], "b": [2, None, None]},
        ),
        ("a,b\n1\n2,3\n4,5\n", {"on_bad_lines": "pad"}, {"a": [1, 2, 4], "b": [None, 3, 5]}),
        ('a,b\n"1"\n2,3\n4,5,6\n7,8\n', {"on_bad_lines": "skip"}, {"a": [2, 7], "b": [3, 8]}),
        ("a,b,c\n1,2,\n,,\n,,3\n", {"columns": ["b", "a"]}, {"b": [2, None], "a": [1, None]}),
    ],
)
def test_shapes_and_options(read, content, options, expected):
    assert read(content, **options) == expected


@pytest.mark.parametrize(
    ("content", "options", "message", "first"),
    [
        ("Made,today\na,b,c\n1,2,3\n", {}, "line 2 was taken for the header.*skiprows=", [1]),
        ("Sales, north\n\na,b\n1,2\n", {}, "line 3 was taken for the header", [1]),
        ("name\nDoe, J\nRoe, K\n", {}, "'name', for a title", ["Roe"]),
        ("name,\nBo,x\nAl,3\n", {}, "'name,', for a title", ["Al"]),
        ("Al,30\nBo,25\n", {}, "looks like data; pass header=None", ["Bo"]),
        ("a,b\n1,2\n\nSource: us\nPage 1,\n", {}, "line 4: 'Source: us'.*skipfooter=2", [1]),
        ("a,b\nx,2\nTotal,2\n", {}, "line 3: .* kept as a row", ["x", "Total"]),
        ("a,b\n1\n2,3\n4,5,6\n7,8\n", {"on_bad_lines": "warn"}, "line 2: .* 2 in all", [2, 7]),
    ],
)
def test_what_is_doubtful_is_reported(read, content, options, message, first):
    with pytest.warns(UserWarning, match=message) as caught:
        assert next(iter(read(content, **options).values())) == first
    assert [warning.filename for warning in caught] == [__file__]


def test_any_text_reads_or_is_refused_and_every_column_has_the_same_rows():
    draw = random.Random(0)
    pieces = [*",,;\n\n\n\r\t 1xé", '"', '""', "\r\n", "1.5", "NA"]
    choices = [{}, {"on_bad_lines": "pad"}, {"on_bad_lines": "skip"}, {"nrows": 1}]
    choices += [{"skip_blank_lines": False}, {"strip": False}, {"quotechar": None}]
    for _ in range(400):
        text = "a,b\n" + "".join(draw.choices(pieces, k=draw.randrange(20)))
        options = draw.choice(choices) | {"header": 0, "skipfooter": 0}
        try:
            whole = ta.read_csv(io.StringIO(text), **options).to_pydict()
        except ValueError as error:
            assert ", line " in str(error)
            continue
        for name, values in whole.items():
            part = ta.read_csv(io.StringIO(text), columns=name, **options)
            assert part[name].to_pylist() == values


def test_labels(saved):
    frame = ta.read_csv(saved(",a\nx,1\n"))
    assert (frame.columns, frame.index.to_pylist(), frame._index_name) == (["a"], ["x"], None)
    assert ta.read_csv(saved(",a\nx,1\n"), index_col=False).columns == ["Unnamed: 0", "a"]
    frame = streamed(saved(CLEAN), index_col="name", columns="price")
    assert frame.reset_index().to_pydict() == {key: EXPECTED[key] for key in ("name", "price")}


def test_a_value_in_a_margin_is_not_lost(read, small_blocks):
    with pytest.raises(ValueError, match="line 302: 'x' is in a column that has no header"):
        read("a,b,\n" + "1,2,\n" * 300 + "3,4,x\n")


def test_lines_are_counted_across_blocks(read, small_blocks):
    with pytest.raises(ValueError, match="line 605: '1,2,3'"):
        read("Title\n\na,b\n" + '1,"x\ny"\n' * 300 + "\n1,2,3\n" + "1,z\n" * 100)


@pytest.mark.parametrize("seed", range(8))
def test_cuts_between_blocks_against_the_csv_module(read, small_blocks, threads, seed):
    draw = random.Random(seed)

    def cell():
        if draw.random() < 0.3:
            return draw.choice(["x", 'x"', 'x""y'])
        inside = "".join(
            draw.choices(['""', ",", "\n", "\r\n", "x", " ", "é" * 40], k=draw.randrange(9))
        )
        return f'"x{inside}"'

    text = "a,b\n" + "".join(f"{cell()},{cell()}\n" for _ in range(80))
    _, *rows = csv.reader(io.StringIO(text, newline=""))
    assert list(map(list, zip(*read(text).values(), strict=True))) == rows


@pytest.mark.parametrize(
    "options",
    [
        {"sep": "::"},
        {"sep": '"'},
        {"decimal": ";"},
        {"thousands": ".", "decimal": "."},
        {"nrows": -1},
        {"names": ["a", "a"]},
        {"on_bad_lines": "ignore"},
        {"dtype": {"id": int}},
        {"dayfirst": "yes"},
        {"index_col": 9},
    ],
    ids=str,
)
def test_bad_options(read, options):
    with pytest.raises((TypeError, ValueError, IndexError), match=next(iter(options))):
        read(CLEAN, **options)


def test_a_separator_within_quotes_is_not_chosen(saved):
    columns = {"a\t1\tb": ["c\t2\td"], "e": ["f"]}
    assert ta.read_csv(saved(ta.DataFrame(columns).to_csv())).to_pydict() == columns
    assert ta.read_csv(saved('"a;b",c\n"1;2",3\n')).to_pydict() == {"a;b": ["1;2"], "c": [3]}


def test_a_quotation_within_a_cell_does_not_change_the_separator(saved):
    found = ta.read_csv(saved('1\tSmith, "Bob"\n2\tJones, "Al"\n'), header=None)
    assert found.to_pylist() == [(1, 'Smith, "Bob"'), (2, 'Jones, "Al"')]


@pytest.mark.parametrize("sep", ["§", '"', "\0"], ids=ascii)
def test_a_hint_of_an_impossible_separator(saved, sep):
    with pytest.raises(ValueError, match=r"table\.csv"):
        ta.read_csv(saved(f"sep={sep}\na{sep}b\n1{sep}2\n"))


@pytest.mark.parametrize("above", ["", "sep=,\n", "Title\n\n"])
@pytest.mark.parametrize("n_rows", [1, 58, 300])
def test_a_skipped_footer_has_no_say_in_the_types(saved, small_blocks, above, n_rows):
    df = ta.read_csv(saved(above + "a,b\n" + "1,2\n" * n_rows + "2.0,3.5\n,\n"), skipfooter=1)
    assert repr(df.to_pylist()) == repr([(1, 2)] * n_rows)
