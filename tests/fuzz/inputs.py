"""Bytes as a series of choices, and mutations of them that need no fuzzer."""

import random


class Choices:
    """Past the end of the bytes, every choice is the first."""

    def __init__(self, data):
        self._data, self._at = data, 0

    @property
    def remain(self):
        return self._at < len(self._data)

    def take(self, size):
        self._at += size
        return self._data[self._at - size : self._at].ljust(size, b"\0")

    def below(self, count):
        return int.from_bytes(self.take(1 + (count > 256)), "little") % count

    def pick(self, options):
        return options[self.below(len(options))]

    def rarely(self, one_in=16):
        return self.below(one_in) == one_in - 1


def noise(count, size):
    """Seeds for a target that reads its input as choices."""
    return [random.Random(seed).randbytes(size) for seed in range(count)]


def mutate(rng, seeds):
    data = bytearray(rng.choice(seeds))
    for _ in range(rng.choice((1, 1, 2, 4, 8))):
        at, other = rng.randint(0, len(data)), rng.choice(seeds)
        start = rng.randint(0, len(other))
        new = rng.choice((b"", rng.randbytes(1), other[start : start + rng.choice((1, 1, 3, 20))]))
        data[at : at + rng.choice((0, 1, len(new)))] = new
    return bytes(data)


def edit(tree, choices, values):
    """A copy of nested tuples, lists and dicts, with one part replaced, dropped or repeated."""
    if isinstance(tree, dict | list | tuple) and tree and not choices.rarely():
        parts = list(tree.items() if isinstance(tree, dict) else enumerate(tree))
        at, action = choices.below(len(parts)), choices.below(24)
        key, part = parts[at]
        if action == 21:
            del parts[at]
        elif action == 22:
            parts[at] = (key, choices.pick(parts)[1])
        elif action == 23:
            parts.append((choices.pick(["", "\0", "\udcff", "item", 0]), part))
        else:
            parts[at] = (key, edit(part, choices, values))
        return dict(parts) if isinstance(tree, dict) else type(tree)(part for _, part in parts)
    if choices.rarely(4):
        return choices.pick(values)
    if type(tree) is int:
        return tree + choices.pick([1, -1, 2, -2, 8, -8, 100])
    if isinstance(tree, bytes | str):
        at, new = choices.below(len(tree) + 1), choices.take(choices.pick([1, 1, 0, 2, 8]))
        rest = tree[at + len(new) :] if new else tree[:0]
        return tree[:at] + (new.decode(errors="replace") if isinstance(tree, str) else new) + rest
    return choices.pick(values)
