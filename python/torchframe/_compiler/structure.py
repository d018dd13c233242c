"""A function's instructions as blocks and nested loops, in an order in which they can be traced.

That is reverse postorder, with each natural loop gathered at its header. The order of the bytecode
will not do: from 3.12, handlers lie at the end and jump back.
"""

from bisect import bisect_left
from operator import itemgetter
from types import CodeType

from torchframe._compiler.bytecode import Instruction, decode, handlers
from torchframe._compiler.values import Unsupported

__all__ = ["Block", "Handler", "Loop", "Region", "outline"]

Handler = tuple[int, int, int]  # its block; the depth of stack that it keeps; the values it adds

_JUMPS = frozenset({"jump", "jump_if", "jump_unless", "for_each"})
_ENDS = frozenset({"jump", "leave", "throw", "rethrow", "refuse"})
_READS = frozenset({"load_local", "save_local"})
_WRITES = frozenset({"store_local", "clear_local"})

_offset_of, _name_of = itemgetter(0), itemgetter(2)


class Block:
    """Known by `start`, the position of its first instruction. Only the last may jump."""

    __slots__ = ("handler", "instructions", "iterates", "next", "start", "successors", "target")

    def __init__(
        self, start: int, instructions: list[Instruction], target: int, handler: Handler | None
    ) -> None:
        self.start = start
        self.instructions = instructions
        self.target = target
        self.handler = handler
        self.next = -1 if instructions[-1][2] in _ENDS else start + len(instructions)
        ways = (self.next, target, handler[0] if handler else -1)
        self.successors = sorted(ways)[ways.count(-1) :]
        self.iterates = instructions[0][2] == "for_each"


class Loop:
    """Of the variables that it sets, the `carried` are read in a later turn or after the loop."""

    def __init__(
        self, header: Block, body: "Region", carried: list[int], private: list[int]
    ) -> None:
        self.header = header
        self.body = body
        self.carried = carried
        self.private = private


Region = list[Block | Loop]


def outline(code: CodeType) -> Region:
    instructions = decode(code)
    if not code.co_exceptiontable and _JUMPS.isdisjoint(map(_name_of, instructions)):
        return [Block(0, instructions, -1, None)]
    blocks = _split(code, instructions)
    if all(way > start for start, block in blocks.items() for way in block.successors) and not any(
        block.iterates for block in blocks.values()
    ):
        return list(blocks.values())
    order = _reverse_postorder(blocks)
    return _nest(order, _natural_loops(order), _live_variables(order))


def _split(code: CodeType, instructions: list[Instruction]) -> dict[int, Block]:
    offsets = list(map(_offset_of, instructions))
    covers = _find_handlers(code, instructions, offsets) if code.co_exceptiontable else {}
    starts, targets = {0, len(instructions)}, {}
    for position, name in enumerate(map(_name_of, instructions)):
        if name in _JUMPS:
            targets[position] = bisect_left(offsets, instructions[position][3])
            starts |= {position + 1, targets[position], position if name == "for_each" else 0}
        elif name in _ENDS:
            starts.add(position + 1)
    for position, handler in covers.items():
        starts |= {
            each for each in (position, position + 1) if covers.get(each) != covers.get(each - 1)
        }
        starts.add(handler[0])
    bounds = sorted(starts)
    return {
        start: Block(start, instructions[start:end], targets.get(end - 1, -1), covers.get(start))
        for start, end in zip(bounds, bounds[1:], strict=False)  # noqa: RUF007
    }


def _find_handlers(
    code: CodeType, instructions: list[Instruction], offsets: list[int]
) -> dict[int, Handler]:
    """For each instruction; but not one that only tidies up, on the way out of the function."""
    covers: dict[int, Handler] = {}
    for start, end, target, depth, added in handlers(code):
        positions = range(bisect_left(offsets, start), bisect_left(offsets, end))
        covers |= dict.fromkeys(positions, (bisect_left(offsets, target), depth, added))

    def catches(position: int) -> bool:
        if instructions[position][2] == "catch":
            return True
        while position < len(instructions) and instructions[position][2] != "rethrow":
            position += 1
        return position in covers and catches(covers[position][0])

    useful = {handler for handler in set(covers.values()) if catches(handler[0])}
    return {position: handler for position, handler in covers.items() if handler in useful}


def _reverse_postorder(blocks: dict[int, Block]) -> list[Block]:
    """Later successors are visited first, which keeps the order of the source where it can."""
    order, seen, path = [], {0}, [(blocks[0], blocks[0].successors.copy())]
    while path:
        block, ways = path[-1]
        if not ways:
            order.append(block)
            path.pop()
        elif (way := ways.pop()) not in seen:
            seen.add(way)
            path.append((blocks[way], blocks[way].successors.copy()))
    return order[::-1]


def _natural_loops(order: list[Block]) -> dict[int, set[int]]:
    """The members of each header's loop. A `for` that always leaves at once is a loop too."""
    rank = {block.start: i for i, block in enumerate(order)}
    sources: dict[int, list[int]] = {start: [] for start in rank}
    for block in order:
        for way in block.successors:
            sources[way].append(block.start)
    loops = {}
    for header in order:
        pending = [start for start in sources[header.start] if rank[start] >= rank[header.start]]
        if pending or header.iterates:
            members = loops[header.start] = {header.start}
            for start in pending:
                if rank[start] < rank[header.start]:
                    raise Unsupported("a loop with two ways in")
                if start not in members:
                    members.add(start)
                    pending += sources[start]
    return loops


def _live_variables(order: list[Block]) -> dict[int, tuple[int, int]]:
    """For each block, as bits: the variables that are live at its start, and those it sets."""
    live, written = {}, {}
    for block in order:
        reads = writes = 0
        for _, _, name, index in block.instructions:
            if name in _READS:
                reads |= 1 << index & ~writes
            elif name in _WRITES:
                writes |= 1 << index
        live[block.start], written[block.start] = reads, writes
    before = None
    while live != before:
        before = live.copy()
        for block in reversed(order):
            for way in block.successors:
                live[block.start] |= live[way] & ~written[block.start]
            if block.handler:
                live[block.start] |= live[block.handler[0]]
    return {start: (live[start], written[start]) for start in live}


def _set_bits(bits: int) -> list[int]:
    positions = []
    while bits:
        positions.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return positions


def _nest(
    order: list[Block], loops: dict[int, set[int]], variables: dict[int, tuple[int, int]]
) -> Region:
    region: Region = []
    gathered: set[int] = set()
    rank = {block.start: position for position, block in enumerate(order)}
    for block in order:
        if block.start in gathered:
            continue
        if block.start not in loops:
            region.append(block)
            continue
        members = loops[block.start]
        gathered |= members
        inside = [order[position] for position in sorted(rank[start] for start in members)]
        live, written = variables[block.start][0], 0
        for member in inside:
            written |= variables[member.start][1]
            for way in set(member.successors) - members:
                live |= variables[way][0]
        carried, private = _set_bits(written & live), _set_bits(written & ~live)
        region.append(Loop(block, _nest(inside[1:], loops, variables), carried, private))
    return region
