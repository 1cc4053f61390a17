import pytest

from tests.support.sessions import Bench

FILES = {"README.md": "Hello\nWorld", "src/a.py": "x = 1\nx = 1\ny = 2", "long.txt": "ab" * 250}


@pytest.mark.parametrize("tool", ["read", "list", "grep", "write", "edit"])
@pytest.mark.parametrize(
    "path", ["../secret", "src/../../secret", "{real}", "..\\secret", "/workspace2/secret", "link"]
)
def test_no_path_leaves_the_workspace(tmp_path, monkeypatch, tool, path):
    (tmp_path / "secret").write_text("hidden")
    (tmp_path / "cwd").mkdir()
    (tmp_path / "cwd/link").symlink_to(tmp_path / "secret")
    monkeypatch.chdir(tmp_path / "cwd")
    arguments = {
        "path": path.format(real=tmp_path / "secret"),
        "pattern": "hid",
        "content": "x",
        "old": "hid",
        "new": "",
    }
    result = Bench(files=FILES).call(tool, **arguments)
    assert "hidden" not in result
    assert path == "link" or result.endswith("is outside the repository.")
    assert (tmp_path / "secret").read_text() == "hidden"


def test_a_long_file_comes_a_window_at_a_time():
    bench = Bench(files=FILES, read_window=200)
    assert (
        bench.call("read", path="long.txt")
        == "ab" * 100 + "\n[300 more characters: continue with offset 200]"
    )
    assert bench.call("read", path="/workspace/long.txt", offset="400") == "ab" * 50


def test_grep_matches_within_a_line_only():
    assert Bench(files=FILES).call("grep", pattern="hello\nworld") == "No matches."


def test_list_grep_write_and_edit():
    bench = Bench(files=FILES)
    assert bench.call("list") == "README.md\nlong.txt\nsrc/"
    assert bench.call("list", path="./src/") == "a.py"
    assert bench.call("grep", pattern="WORLD|y =") == "README.md:2: World\nsrc/a.py:3: y = 2"
    assert "occurs 2 times" in bench.call("edit", path="src/a.py", old="x = 1", new="")
    assert bench.call("edit", path="src/a.py", old="y = 2", new="y = 3") == "Wrote src/a.py."
    assert bench.call("read", path="src/a.py").endswith("y = 3")
    assert "in the way" in bench.call("write", path="README.md/x", content="")
    assert "in the way" in bench.call("write", path="src", content="")
    assert bench.call("read", path=["src"]) == "Missing or wrong argument: path (string)."
