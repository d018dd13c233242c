"""The state in a pickle, after a few edits: it gives a ValueError or something usable."""

import functools

import pyarrow as pa

import torchframe as ta
from fuzz.inputs import Choices, edit, noise
from fuzz.usable import check_usable
from support.arrow_samples import NATIVE

FORMATS = (
    "n b c L g e U u Z vu w:3 tdD tdm tsn: tss:Nowhere tsu:+99:00 tDs tts ttn +L +l +s +m +r +w:1 "
    "d:9,2 d:9,-2,32 d:0,0 d:40,2 d:5,99999999999 d:50,2,256 d:9,2,7 d:"
).split()
NODE = ("l", 1, None, bytes(8), None, {})
VALUES = [
    *FORMATS,
    *(None, True, 1.0, "", "\udcff", b"", b"\xff" * 80, bytes(80), bytearray(80), (), [], {}),
    *(0, -1, 2**31, 2**40, 2**63 - 1, 2**64, NODE, {"item": NODE}, memoryview(bytes(160))[::2]),
]


@functools.cache
def originals():
    frame = ta.from_arrow(pa.table(NATIVE))[:9]
    small = frame[["int8", "string", "list", "zoned"]]
    objects = [frame[name] for name in frame.columns] + [small, small.set_index("string")]
    return [each.__reduce_ex__(4) for each in objects]


def seeds():
    return [bytes([i]) + rest for i, rest in enumerate(noise(len(originals()), 24))]


def check(data):
    choices = Choices(data)
    load, (version, *payload) = choices.pick(originals())
    for _ in range(1 + choices.below(3)):
        payload = [edit(payload[0], choices, VALUES), *payload[1:]]
    state = (version, *payload)
    if choices.rarely(4):
        state = edit(state, choices, VALUES)
    try:
        loaded = load(*state) if isinstance(state, tuple) and state else load(state)
    except ValueError as error:
        assert "pickle" in str(error)
    else:
        check_usable(loaded)
