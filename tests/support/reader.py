"""A reader who does what a page of the manual says, block by block, and holds it to the output that it shows.

A `yaml` block edits the protocol that `harness init` wrote. After the words "under `KEY:`" it is added to that
section. Otherwise each of its sections takes the place of the file's. A block after "as `FILE`" is saved there.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
NEEDS_A_KEY = "# Needs a key"
_INIT = re.compile(r"^harness init (\w+)", re.MULTILINE)
_BLOCK = re.compile(r"(?:(under|as) `([\w.:]+)`:?\n\n)?^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def follow(page, folder, *, own=None, stand_in=()):
    """`own` gives the reader's own words for the page's examples.

    Commands that need a key are run too, with the flags in `stand_in`, which point them to loopback.
    """
    text = (ROOT / page).read_text("utf-8")
    for example, mine in (own or {}).items():
        assert example in text, example
        text = text.replace(example, mine)
    printed = ""
    for word, name, language, body in _BLOCK.findall(text):
        if word == "as":
            (folder / name).write_text(body)
        elif language == "yaml":
            _edit(folder / f"{_INIT.search(text)[1]}.yaml", name, body)
        elif language == "text":
            _assert_printed(body, printed)
        else:
            assert language == "sh", f"a reader cannot follow a block of {language}"
            assert stand_in or not body.startswith(NEEDS_A_KEY)
            printed = _shell(body, folder, stand_in if body.startswith(NEEDS_A_KEY) else ())


def _shell(script, folder, flags):
    if flags:
        script = script.replace("harness run ", f"harness run {shlex.join(flags)} ")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=environment | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"
    return done.stdout + done.stderr


def _edit(protocol, key, body):
    text = protocol.read_text()
    if key:
        (section,) = _sections(text, key)
        text = text.replace(section, section + body)
    else:
        for section in _sections(body, r"\w+:"):
            old = _sections(text, section.partition(":")[0] + ":")
            text = text.replace(old[0], section) if old else text + section
    protocol.write_text(text)


def _sections(text, key):
    return re.findall(rf"^{key}.*\n(?: .*\n)*", text, re.MULTILINE)


def _assert_printed(shown, printed):
    """Spacing is free, and … stands for anything."""
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    for line in filter(str.strip, shown.splitlines()):
        pattern = re.escape(" ".join(line.split())).replace("…", ".*")
        assert any(re.fullmatch(pattern, each) for each in lines), f"{line}\nis not in\n{printed}"
