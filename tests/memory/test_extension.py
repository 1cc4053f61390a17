"""Which of an extension's files the agent is told to load."""

import json
import re

import pytest

from tests.support.agents import ONE_CELL
from tests.support.studies import write_protocol

HELPERS = ["README.md", "store.js", "lib/index.js"]


def plan(cli, folder, names, manifest=None, **fields):
    files = dict.fromkeys(names, "")
    if manifest:
        files["package.json"] = manifest if isinstance(manifest, str) else json.dumps(manifest)
    arms = {"one": [{"kind": "extension", "files": files}]}
    return cli(
        "plan", write_protocol(folder, **ONE_CELL | {"worker": {"agent": "pi"}, "arms": arms} | fields)
    )


@pytest.mark.parametrize(
    ("names", "manifest", "fields", "loaded"),
    [
        (["index.js", *HELPERS], None, {}, ["index.js"]),
        (["index.js", "index.ts"], {"main": "absent.js"}, {}, ["index.ts"]),
        (HELPERS, {"main": "./lib/index.js"}, {}, ["lib/index.js"]),
        (["index.js", "src/a.ts"], {"pi": {"extensions": ["./src/a.ts"]}}, {}, ["src/a.ts"]),
        (
            ["x/a.ts", "x/b/index.ts", "x/b/c.ts"],
            {"pi": {"extensions": ["./x/"]}},
            {},
            ["x/a.ts", "x/b/index.ts"],
        ),
        (["x/a.ts", "x/b.ts", "x/c/d.ts"], {"pi": {"extensions": ["x/*.ts", "!x/b.ts"]}}, {}, ["x/a.ts"]),
        (["a.ts", "a.d.ts", "LICENSE", *HELPERS], None, {}, ["a.ts", "store.js"]),
        (["index.js", *HELPERS], None, {"format": 1}, ["README.md", "index.js", "store.js"]),
    ],
)
def test_entry_points(cli, tmp_path, names, manifest, fields, loaded):
    assert (
        sorted(re.findall(r"agent extension (\S+)", plan(cli, tmp_path, names, manifest, **fields).out))
        == loaded
    )


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        (None, "has nothing to load"),
        ("{", "is not JSON"),
        ({"pi": {"extensions": ["dist/a.js"]}}, "lacks dist/a.js"),
    ],
)
def test_a_package_with_no_entry_point_is_refused(cli, tmp_path, manifest, words):
    outcome = plan(cli, tmp_path, ["README.md"], manifest)
    assert outcome.code and words in " ".join(outcome.err.split())
