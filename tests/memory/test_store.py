import pytest

from harness.session.knowledge import Entry
from tests.support.sessions import Bench, article

ADDRESSES = ["src", "src/a", "src/a.test", ".env", "docs/v1.2", "docs/v1"]


@pytest.mark.parametrize(
    ("path", "governor"),
    [
        ("src/a.ts", "src/a"),
        ("src/a.test.ts", "src/a.test"),
        ("src/deep/er/b.ts", "src"),
        ("src\\a.ts", "src/a"),
        ("/workspace/src/./x/../a.ts", "src/a"),
        ("../../src/a.ts", "src/a"),
        (".env", ".env"),
        ("docs/v1.2", "docs/v1.2"),
        ("docs/v1.3", "docs/v1"),
        ("srcs/a.ts", None),
    ],
)
def test_the_nearest_article_governs(path, governor):
    bench = Bench(["addresses"], map(article, ADDRESSES))
    bench.call("memory_read", path=path)
    assert bench.events("memory")[0]["address"] == governor


def test_a_write_keeps_blank_fields_and_stays_within_its_cell():
    bench = Bench(["pull"], [article("src/a", "Old capsule", "You must flush.\nPlain line.")])
    shared = bench.cell.knowledge
    assert bench.call("memory_search", query="quartz") == "Nothing matches."
    result = bench.call("memory_write", path="src/a.py", body="Use quartz. See [[nowhere]].")
    assert result.split("\n") == [
        "Saved src/a.",
        "There is no note at [[nowhere]].",
        "This constraint was removed: You must flush.",
    ]
    assert bench.call("memory_search", query="quartz") == "src/a: Old capsule"
    assert "(updated 2025-07-01)" in bench.call("memory_read", path="src/a")
    assert "flush" in shared.articles["src/a"].body


def test_the_journal_only_grows_and_names_what_the_notes_lack():
    bench = Bench(["addresses"], [article("src/a", body="The cap is 50.")])
    results = [
        bench.call("memory_journal", body="Cap 50, batch 75.", subject="src/a.py", slug="Caps")
        for _ in "1234"
    ]
    assert results[0] == "Logged as 2025-07-01-caps.\nThe notes on these subjects lack: 75."
    newest = "2025-07-01-caps-4, 2025-07-01-caps-3, 2025-07-01-caps-2"
    assert bench.call("memory_read", path="src/a").endswith(f"Newest journal entries: {newest}")


def test_map_lists_whole_segments():
    bench = Bench(["addresses"], [article(address, "c") for address in ("src", "src/a", "srcs")])
    assert bench.call("memory_map", path="src/") == "src: c\nsrc/a: c"
    assert bench.call("memory_map").count("\n") == 2


def test_search_gives_ten_hits_and_counts_the_rest():
    entry = Entry("e", "2025-01-01T00:00:00Z", ("src",), "quartz " * 40)
    articles = [article(f"n{number:02}", "quartz") for number in range(12)]
    lines = Bench(["search"], articles, journal=[entry]).call("memory_search", query="Quartz!").split("\n")
    assert lines[0] == "2025-01-01T00:00:00Z [src] " + ("quartz " * 40)[:160]
    assert lines[1:] == [f"n{number:02}: quartz" for number in range(9)] + ["[3 more results]"]
    assert "\n" not in Bench(["journal"], articles, journal=[entry]).call("memory_search", query="quartz")


def test_check_back_passes_over_a_write_that_names_no_path():
    assert Bench(["inert", "check_back"]).call("memory_write", body="No path.") == "Saved."
