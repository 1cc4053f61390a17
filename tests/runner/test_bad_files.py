"""Wrong JSON, bad paths, output that cannot be written, and what copying does to a deposit."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import harness
import verifier
from harness.canonical import canonical, sha256
from harness.deposit import manifests
from tests.runner.rig import LOOKUP, ONE_ARM, contents, reference, script
from tests.support.servers import quota, says, serve

THREE = ONE_ARM | LOOKUP | {"repetitions": 3}
WRONG = [None, True, -1, 0.5, "x", [], [1], {}, {"x": 1}]
MUTATIONS = int(os.environ.get("MUTATIONS", "4"))
"""For each file. Raise it to search further."""


def misshapen(value, draws):
    """The value with one part of it dropped, or replaced by another type."""
    if not (value and isinstance(value, dict | list)) or draws.random() < 0.1:
        return draws.choice([each for each in WRONG if type(each) is not type(value)])
    key = draws.choice(
        [key for key in value if key != "previous"] if isinstance(value, dict) else range(len(value))
    )
    value = value.copy()
    if draws.random() < 0.3:
        del value[key]
    else:
        value[key] = misshapen(value[key], draws)
    return value


def misshape(path, draws):
    """In a log, the chain is made to hold, so that it does not hide the shape."""
    if path.suffix == ".json":
        return path.write_text(json.dumps(misshapen(json.loads(path.read_text()), draws)))
    entries, lines = [json.loads(line) for line in path.read_bytes().splitlines()], []
    at = draws.randrange(len(entries))
    entries[at] = misshapen(entries[at], draws)
    for entry in entries:
        if lines and isinstance(entry, dict) and "previous" in entry:
            entry["previous"] = sha256(lines[-1])
        lines.append(canonical(entry))
    return path.write_bytes(b"\n".join([*lines, b""]))


def test_wrongly_shaped_json_in_any_file_of_an_unfinished_deposit_gets_a_message(chat, cli):
    def copies(messages, tools):
        if len(server.requests) == 5:
            shutil.copytree(chat.out, sound)
        return (
            says("", reference(messages, tools).message.calls[0]) if len(server.requests) == 4 else says("")
        )

    sound, draws, refusals = chat.folder / "sound", random.Random(0), 0
    with serve(script(says("one"), quota("openai"), then=copies)) as server:
        chat.freeze(**ONE_ARM | {"repetitions": 2}).stopped(server, "quota")
        harness.amend(chat.out, "A fix", code=True)
        chat.run(server)
        server.handler = lambda *_: says("Done.")
        commands = [
            *([name, chat.out] for name in ("status", "replay", "export", "report")),
            *(["show", chat.out, cell] for cell in ("push-r01", "push-r02")),
            ["amend", chat.out, "--code", "--reason", "Another"],
            chat.command(server),
        ]
        files = sorted(
            path.relative_to(sound) for path in sound.rglob("*.json*") if "corpus" not in path.parts
        )
        assert len(files) == 11
        for name in files * MUTATIONS:
            shutil.rmtree(chat.out)
            shutil.copytree(sound, chat.out)
            misshape(chat.out / name, draws)
            for command in commands if MUTATIONS > 4 else [*draws.sample(commands[:-1], 2), commands[-1]]:
                outcome = cli(*command)  # Any other exception comes through.
                assert outcome.code == 0 or str(chat.out) in outcome.err, (name, command, outcome)
            refusals += outcome.code != 0 and name.name in outcome.err
    assert refusals > len(files) * MUTATIONS / 2


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("identity.json", '"mode"', '"kind"', "identity.json: `mode` is missing"),
        ("launches.jsonl", '"git":', '"got":', "launches.jsonl:1: `environment.git` is missing"),
        ("spend.jsonl", '"call":1', '"call":[]', "spend.jsonl:1: `call` should be a valid integer"),
    ],
)
def test_the_wrong_field_is_named(rehearsal, cli, name, old, new, message):
    rehearsal.freeze().stopped(None, "--max-tokens", max_tokens=13_000)
    path = rehearsal.deposit.data / name
    path.write_text(path.read_text().replace(old, new, 1))
    assert f"{message}; restore the file" in cli("status", rehearsal.out).err


@pytest.mark.parametrize(
    "bad", ["loop", "loop/inside", "file/inside", "n" * 300, "nowhere/../loop"], ids=lambda p: p[:16]
)
def test_a_bad_path_gets_a_message_from_every_command(rehearsal, small_deposit, cli, bad):
    rehearsal.freeze(**THREE)
    Path("loop").symlink_to("loop")
    Path("file").write_text("arm,score\na,1\nb,0\n")
    table = ["--arm", "arm", "--outcome", "score", "--baseline", "a", "--no-report"]
    commands = [
        ["run", rehearsal.protocol, "--out", bad],
        ["run", rehearsal.protocol, "--from", bad],
        ["amend", rehearsal.protocol, "--code", "--reason", "A fix", "--out", bad],
        ["import", "file", *table, "--out", bad],
        *([name, small_deposit, "--out", bad] for name in ("export", "pack")),
        *([name, bad] for name in ("status", "replay", "report", "export", "pack", "plan", "freeze", "run")),
    ]
    for command in commands:
        outcome = cli(*command)
        assert outcome.code in (1, 2) and Path(bad).parts[0] in outcome.err, command
    with pytest.raises((harness.BadInput, harness.Refused)):
        rehearsal.run(out=bad)


def in_a_shell(redirection, *arguments):
    line = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-m", "harness", *map(str, arguments)]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    done = subprocess.run(line, capture_output=True, text=True, env=environment)
    return done.returncode, done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_that_cannot_be_written(small_deposit):
    full = 1, "standard output: No space left on device. Mend that, then repeat the command\n"
    assert in_a_shell("> /dev/full", "status", small_deposit) == full
    assert in_a_shell("> /dev/full", "export", small_deposit) == full
    assert in_a_shell("2> /dev/full", "status", "nowhere") == (2, "")
    assert in_a_shell(">&-", "status", small_deposit) == (0, "")


CLUTTER = (".DS_Store", "._events.jsonl", "Thumbs.db", "desktop.ini", "__MACOSX/._data")


def litter(root):
    for folder in [
        root,
        *(path for path in root.rglob("*") if path.is_dir() and "__MACOSX" not in path.parts),
    ]:
        for name in CLUTTER:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(b"\0\5")


def sweep(root):
    for name in CLUTTER:
        for path in list(root.rglob(name)):
            path.unlink()


def test_what_a_file_manager_leaves_is_ignored_and_never_sealed(rehearsal, cli):
    rehearsal.out.mkdir()
    litter(rehearsal.out)
    rehearsal.freeze().stopped(None, "--max-tokens", max_tokens=13_000)
    litter(rehearsal.out)
    assert cli("status", rehearsal.out).code == 0
    earlier = rehearsal.run()
    litter(earlier.root)
    zipped = shutil.make_archive("zipped", "zip", rehearsal.folder, earlier.root.name)
    for command in (
        ["replay", earlier.root],
        ["export", zipped],
        ["pack", earlier.root, "--out", "packed.zip"],
    ):
        assert cli(*command).code == 0, command
    assert b".DS_Store" not in Path("packed.zip").read_bytes()
    later = rehearsal.run(out=rehearsal.folder / "later", carry_on_from=earlier.root)
    assert not {path.name for path in contents(later.root)} & {Path(name).name for name in CLUTTER}
    sweep(earlier.root)
    assert verifier.verify(earlier.root)["problems"] == verifier.verify(later.root)["problems"] == []


def through_git(root, clone):
    """As a clone on Windows has it. Git keeps no empty folder."""
    settings = ["-c", "core.autocrlf=true", "-c", "user.name=t", "-c", "user.email=t@example.org"]
    git = ["git", *settings, f"--git-dir={clone}.git"]
    clone.mkdir()
    for arguments in (
        ["init"],
        [f"--work-tree={root}", "add", "-A"],
        [f"--work-tree={clone}", "checkout-index", "-a"],
    ):
        subprocess.run(
            [*git, *arguments], check=True, capture_output=True, cwd=clone if "-a" in arguments else root
        )
    return clone


needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@needs_git
def test_a_deposit_survives_git_before_and_after_it_is_finished(rehearsal):
    rehearsal.freeze(**THREE).stopped(None, "--max-tokens", max_tokens=1)
    rehearsal.out = through_git(rehearsal.out, rehearsal.folder / "unfinished")
    assert not (rehearsal.out / "data/cells").exists()
    deposit = rehearsal.finish()
    assert ".gitattributes" in manifests.listed(deposit.root / manifests.TAGS)
    assert verifier.verify(through_git(deposit.root, rehearsal.folder / "finished"))["problems"] == []


@pytest.mark.parametrize("pattern", ["*.json*", "spend.jsonl", "events.jsonl", "MANIFEST.sha256"])
def test_changed_line_ends_are_named(rehearsal, cli, pattern):
    rehearsal.freeze().stopped(None, "--max-tokens", max_tokens=13_000)
    for path in rehearsal.out.rglob(pattern):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    cell = min(rehearsal.out.glob("data/attempts/*")).name.rpartition(".")[0]
    for command in (["run", rehearsal.protocol, "--out", rehearsal.out], ["show", rehearsal.out, cell]):
        outcome = cli(*command)
        assert outcome.code == 1 and "line ends changed to CRLF" in outcome.err
