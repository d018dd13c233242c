"""read_csv on any bytes: a ValueError that it worded itself, or a usable frame.

The frame is the same without pyarrow's quick conversions, and comes back from to_csv unchanged.
The input is a byte that picks the options, and then the file.
"""

import io
import warnings
from unittest import mock

import torchframe as ta
from fuzz.usable import check_usable, values_of
from torchframe import dtypes as dt
from torchframe._files.csv.columns import Columns

OPTIONS = [
    {},
    {"on_bad_lines": "pad", "dayfirst": True},
    {"on_bad_lines": "skip", "decimal": ","},
    {"header": None, "on_bad_lines": "warn"},
    {"dtype": dt.string, "strip": False, "skip_blank_lines": False},
    {"quotechar": None, "sep": ";", "skiprows": 1, "skipfooter": 1},
    {"names": ["a", "b"], "nrows": 2, "quoted_text": True},
]
TABLES = [
    'id,name,score\n1,"Sato, A",1.5\n2,"say ""hi""\nagain",NA\n007,田中,-1e3\n',
    "Report\n\nday;sum;share\r\n13.04.2021;1.234,5;12%\r\n01.05.21;(7,25);3,5 %\r\nTotal;;\r\n",
    "sep=|\nat|ok|for\n2021-03-04T05:06:07+09:00|TRUE|1 days 02:03:04\n2021-03-04 05:06Z|no|0:01\n",
    "\tx\ty\t\na\t$1,000\t3/14/2021 1:05 PM\t\nb\t−2\tMar 4, 2021\t\n",
    '"t","n","n"\n"\'=1+1",9223372036854775808,inf\n"",-1,nan\n',
    "a,b,c\r1,2021-01-31,true\r2,2021-02-01,false\r\r3,,\r",
    "v\n1,5\n2,25\n 3 \n",
]


def seeds():
    encoded = [TABLES[0].encode(name) for name in ("utf-8-sig", "utf-16", "cp932")]
    plain = [b"\0" + table for table in [*map(str.encode, TABLES), *encoded]]
    return plain + [bytes([i]) + table.encode() for i, table in enumerate(TABLES) if i]


def read(content, **options):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            return ta.read_csv(io.BytesIO(content), **options)
        except ValueError as error:
            if type(error) is not ValueError or "the file object" not in str(error):
                raise
            return None


def contents(frame):
    table = frame.to_arrow()
    return [(name, values_of(table[name])) for name in table.column_names]


def check(data):
    options = OPTIONS[sum(data[:1]) % len(OPTIONS)]
    frame = read(data[1:], **options)
    with mock.patch.object(Columns, "likely_notations", return_value={}):
        careful = read(data[1:], **options)
    assert (frame is None) == (careful is None)
    if frame is None:
        return
    check_usable(frame)
    if "\0" in "".join(frame.columns):  # Arrow cannot carry such a name
        return
    assert (frame.dtype, contents(frame)) == (careful.dtype, contents(careful))
    if frame.columns:
        frame.to_csv(written := io.BytesIO())
        again = read(written.getvalue(), dtype=dict(frame.dtypes), skip_blank_lines=False)
        assert again is not None and contents(again) == contents(frame), written.getvalue()
