import pytest

from tests.support.sessions import Bench, article

FILES = {"src/a.py": "see lib/b.py", "lib/b.py": "", "top.py": ""}
READ_A = ("read", {"path": "src/a.py"})


def bench(**options):
    return Bench(
        ["addresses", {"kind": "touch", **options}], map(article, ["src/a", "lib", "top", "gone"]), FILES
    )


@pytest.mark.parametrize(
    ("call", "surfaced"),
    [
        (READ_A, ["src/a"]),
        (("read", {"path": "top.py"}), ["top"]),
        (("write", {"path": "x.txt", "content": "Uses lib/new.py,\nthen src/a.py."}), ["lib", "src/a"]),
        (("grep", {"pattern": "mentions top.py only"}), []),
        (("read", {"path": "gone/x.py"}), []),
        (("memory_map", {"path": "src/a.py"}), []),
    ],
)
def test_what_counts_as_a_touch(call, surfaced):
    assert bench().turn(call) == surfaced


def test_one_message_a_turn_in_touch_order():
    session = bench()
    assert session.turn(("read", {"path": "top.py"}), READ_A, READ_A) == ["top", "src/a"]
    (notice,) = [event for event in session.events("message") if event["origin"] == "notice"]
    assert "\ntop (updated 2025-01-01): A capsule" in notice["content"]


def test_reading_the_article_cancels_its_line():
    assert bench().turn(READ_A, ("memory_read", {"path": "src/a.py"})) == []


@pytest.mark.parametrize(("resurface", "again"), [(True, ["src/a"]), (False, [])])
def test_an_article_returns_only_once_it_has_left_the_context(resurface, again):
    each = bench(resurface=resurface)
    session = each.session
    assert each.turn(READ_A) == ["src/a"]
    session.edit("test", "drop", session.context[:1], [], 0)
    assert each.turn(READ_A) == []
    session.edit("test", "drop", session.context, [], 0)
    assert each.turn(READ_A) == again
