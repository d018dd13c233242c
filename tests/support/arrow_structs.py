"""Arrow C structs made by hand, as wrong as a test wants them, which count their releases."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_void_p

import numpy as np

Release = CFUNCTYPE(None, c_void_p)
Get = CFUNCTYPE(c_int, c_void_p, c_void_p)
GetError = CFUNCTYPE(c_void_p, c_void_p)


class Schema(ctypes.Structure):
    _fields_ = (
        ("format", c_char_p),
        ("name", c_char_p),
        ("metadata", c_char_p),
        ("flags", c_int64),
        ("n_children", c_int64),
        ("children", POINTER(c_void_p)),
        ("dictionary", c_void_p),
        ("release", Release),
        ("private_data", c_void_p),
    )


class Array(ctypes.Structure):
    _fields_ = (
        ("length", c_int64),
        ("null_count", c_int64),
        ("offset", c_int64),
        ("n_buffers", c_int64),
        ("n_children", c_int64),
        ("buffers", POINTER(c_void_p)),
        ("children", POINTER(c_void_p)),
        ("dictionary", c_void_p),
        ("release", Release),
        ("private_data", c_void_p),
    )


class Stream(ctypes.Structure):
    _fields_ = (
        ("get_schema", Get),
        ("get_next", Get),
        ("get_last_error", GetError),
        ("release", Release),
        ("private_data", c_void_p),
    )


_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _capsule(struct, name):
    return _new_capsule(ctypes.addressof(struct), name, None)


def _pointers(addresses):
    return (c_void_p * max(len(addresses), 1))(*addresses)


def _move(struct, address):
    ctypes.memmove(address, ctypes.addressof(struct), ctypes.sizeof(struct))
    struct.release = Release()


def _counting_release(kind, released):
    def release(address):
        released.append(kind)
        kind.from_address(address).release = Release()

    return Release(release)


class Node:
    """A schema and its array. Keywords overwrite the array's fields. It must outlive its use."""

    def __init__(self, format, rows, buffers, children=(), dictionary=None, name=b"x", **fields):
        self.released = []
        self._buffers = [np.frombuffer(b, "u1") if isinstance(b, bytes) else b for b in buffers]
        self._releases = [_counting_release(kind, self.released) for kind in (Schema, Array)]
        self._nodes = [*children, dictionary]
        self.schema = Schema(
            format=format.encode("latin-1"),
            name=name,
            n_children=len(children),
            children=_pointers([ctypes.addressof(child.schema) for child in children]),
            dictionary=dictionary and ctypes.addressof(dictionary.schema),
            release=self._releases[0],
        )
        self.array = Array(
            length=rows,
            n_buffers=len(buffers),
            n_children=len(children),
            buffers=_pointers([None if b is None else b.ctypes.data for b in self._buffers]),
            children=_pointers([ctypes.addressof(child.array) for child in children]),
            dictionary=dictionary and ctypes.addressof(dictionary.array),
            release=self._releases[1],
        )
        for field, value in fields.items():
            setattr(self.array, field, value)

    def __arrow_c_array__(self, requested_schema=None):
        return _capsule(self.schema, b"arrow_schema"), _capsule(self.array, b"arrow_array")

    def accounted_for(self):
        """Each struct was either left for its capsule to release, or released just once."""
        structs = self.schema, self.array
        return all(self.released.count(type(s)) == (not s.release) for s in structs)


class Chunks:
    """A stream of nodes that ends with the error `code`, unless that is 0."""

    def __init__(self, nodes, code=0, message=None):
        self.released = []
        self._nodes, self._pending, self._code = nodes, list(nodes), code
        self._message = message and ctypes.create_string_buffer(message)
        self.stream = Stream(
            Get(self._get_schema),
            Get(self._get_next),
            GetError(lambda _: self._message and ctypes.addressof(self._message)),
            _counting_release(Stream, self.released),
        )
        self._callbacks = dict(self.stream._objects)

    def _get_schema(self, _, out):
        if not self._nodes:
            return self._code
        _move(self._nodes[0].schema, out)
        return 0

    def _get_next(self, _, out):
        _move(self._pending[0].array if self._pending else Array(), out)
        return 0 if self._pending and self._pending.pop(0) else self._code

    def __arrow_c_stream__(self, requested_schema=None):
        return _capsule(self.stream, b"arrow_array_stream")
