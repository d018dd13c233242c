"""Source code cut into coloured pieces, line by line."""

from torchframe._highlight import highlight

LIBRARY = "import math\n" * 99 + "def ones(n):\n    return fill(n)\n" + "x = 1\n" * 99


def plain(lines):
    return {number: "".join(text for _, text in line) for number, line in lines.items()}


def test_highlighting_keeps_every_line_in_its_place():
    texts = ["\ufeff", "", "s = '''", "\r\f\v\x85", "\t'''", "'open", "\0 $ ?", "", ""]
    assert plain(highlight("\n".join(texts) + "\n", [], whole=True)) == dict(enumerate(texts, 1))


def test_libraries_and_huge_files_come_as_excerpts():
    assert [*highlight(LIBRARY, [0, 100, 101, 200, 999], whole=False)] == [*range(100, 109), 200]
    assert [*highlight("x\n" * 9000, [7000], whole=True)] == [*range(7000, 7008)]
    assert plain(highlight("1, " * 999, [1], whole=True)) == {1: ("1, " * 999)[:500] + "…"}
