"""A careful forger: after any edit it rewrites every digest, seal, chain and manifest that it can."""

import copy
import hashlib
import json
import shutil

import verifier
from harness.protocol.plan import cells_of
from verifier.integrity.launches import GRADED
from verifier.numbers.measures import Grader

LOCK = "data/protocol/lock.json"
AMENDMENTS = "data/protocol/amendments.jsonl"


def encode(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def sha(data):
    return hashlib.sha256(data).hexdigest()


def digest(value):
    return sha(encode(value))


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def manifest(folder, names):
    return "".join(f"{sha((folder / name).read_bytes())}  {name}\n" for name in names).encode()


def rebag(root):
    """Make the BagIt layer agree with whatever the files now hold."""
    payload = [name for name in files(root) if name.startswith("data/")]
    (root / "manifest-sha256.txt").write_bytes(manifest(root, payload))
    size = sum((root / name).stat().st_size for name in payload)
    (root / "bag-info.txt").write_text(f"Payload-Oxum: {size}.{len(payload)}\n")
    tags = [name for name in files(root) if not name.startswith(("data/", "signatures/", "tagmanifest"))]
    (root / "tagmanifest-sha256.txt").write_bytes(manifest(root, tags))


def assert_names(result, *words):
    """The deposit fails, and one of its problems has all of these words."""
    assert not result["ok"]
    assert any(all(word in line for word in words) for line in result["problems"]), result["problems"]


class Forger:
    """Holds a deposit as values to edit. `folders` maps each attempt's folder to its files."""

    def __init__(self, root):
        self.root = root
        self.identity, self.lock, self.claims = map(
            self._load, ["data/identity.json", LOCK, "data/claims.json"]
        )
        self.amendments, self.launches = self._load(AMENDMENTS), self._load("data/launches.jsonl")
        self.spend = self._load("data/spend.jsonl")
        self.folders = {
            f"{kind}/{folder.name}": {path.name: self._load(path) for path in folder.glob("*.json*")}
            for kind in ("cells", "attempts")
            for folder in sorted(root.glob(f"data/{kind}/*"))
        }
        self.plan = self.lock["plan"]
        self.protocol, self.cells = self.plan["protocol"], list(cells_of(self.plan))
        self.published = self.lock["digest"]
        self.raw_cells = None  # If set, these are written as the plan's cells, whatever they are.
        self._original = self._state()

    def _load(self, name):
        path = self.root / name
        data = path.read_bytes()
        return (
            [json.loads(line) for line in data.splitlines()] if path.suffix == ".jsonl" else json.loads(data)
        )

    def _state(self):
        parts = (
            self.identity,
            self.lock,
            self.claims,
            self.amendments,
            self.launches,
            self.spend,
            self.folders,
            self.cells,
            self.raw_cells,
        )
        return digest(parts)

    def folder(self, cell):
        return self.folders[f"cells/{cell['id']}"]

    def event(self, **fields):
        """The first cell that has an event with these fields, and its last such event."""
        for cell in (cell for cell in self.cells if f"cells/{cell['id']}" in self.folders):
            for event in reversed(self.folder(cell)["events.jsonl"]):
                if fields.items() <= event.items():
                    return cell, event
        raise AssertionError(f"no event has {fields}")

    def entry(self, kind, cell):
        return next(e for e in self.launches if e["type"] == kind and e["cell"] == cell["id"])

    def drop(self, cell):
        del self.folders[f"cells/{cell['id']}"]
        self.launches = [entry for entry in self.launches if entry.get("cell") != cell["id"]]
        self.spend = [entry for entry in self.spend if entry["cell"] != cell["id"]]

    def relaunch(self, cell, state):
        """Make a cell's attempt end as `state`, and append a copy of it as a second attempt."""
        folder = self.folder(cell)
        first = copy.deepcopy(folder["events.jsonl"])
        first[-1]["state"] = state
        self.folders[f"attempts/{cell['id']}.1"] = {"events.jsonl": first}
        folder["events.jsonl"][0]["attempt"] = 2
        for log in (self.launches, self.spend):
            log += [entry | {"attempt": 2} for entry in log if entry.get("cell") == cell["id"]]
        self.entry("end", cell)["state"] = state

    def relabel(self, cell, state):
        """Give a cell's only attempt another end state. If that is not a graded one, the cell is lost."""
        self.folder(cell)["events.jsonl"][-1]["state"] = self.entry("end", cell)["state"] = state
        if state not in GRADED:
            self.protocol["attempts"] = 1
            events = self.folders.pop(f"cells/{cell['id']}")["events.jsonl"]
            self.folders[f"attempts/{cell['id']}.1"] = {"events.jsonl": events}

    def amend(self, *changes, blind, withdraws=()):
        """Append an amendment: back-dated to the freeze if blind, or else counted by one more run."""
        self.amendments.append(
            {
                "format": self.lock["format"],
                "at": self.lock["frozen_at"] if blind else self.launches[-1]["at"],
                "reason": "A second thought",
                "cells_seen": 0 if blind else len(self.cells),
                "changes": list(changes),
                "source": None,
                "withdraws": [cell["id"] for cell in withdraws],
                "findings": [],
            }
        )
        if not blind:
            self.launches.append(self.launches[0] | {"at": self.launches[-1]["at"]})
        self.launches[0 if blind else -1]["amendments"] = len(self.amendments)

    def verify(self, *, regrade=False, **anchors):
        """Write the forgery and verify it. With `regrade`, grades and claims are made to follow from it."""
        assert self._state() != self._original, "the edit changed nothing"
        if regrade:
            protocol = self._plans()[-1]["protocol"]
            grader = Grader(protocol)
            for name, folder in self.folders.items():
                if "gold.json" in folder and not name.endswith((".ingest", ".trial")):
                    judge = name.split(".")[-2] if name.endswith(".verdict") else None
                    graded = grader.grade(folder["events.jsonl"], folder["gold.json"], judge)
                    folder["grades.json"] = graded.grades
            self.write()
            found = verifier.verify(self.root)
            self.claims |= {name: found[name] for name in ("flow", "summaries")}
            self.claims |= {
                name: found[name]
                for name in ("derived", "groups", "looks", "ingests", "judges")
                if found[name]
            }
            for name in ("replies", "answers"):
                self.claims.pop(name, None)
                self.claims |= {name: found[name]} if protocol["rules"].get("threats") == "withhold" else {}
            self.claims["claims"] = [claim["recomputed"] for claim in found["claims"] if claim["recomputed"]]
        self.write()
        return verifier.verify(self.root, **anchors)

    def write(self):
        plans = self._plans()
        digests = [digest(plan) for plan in plans]
        self.lock["digest"] = self.identity["lock"] = digests[0]
        for amendment, after in zip(self.amendments, digests[1:], strict=True):
            amendment["plan"] = after
        for name in ("cells", "attempts"):
            shutil.rmtree(self.root / "data" / name, ignore_errors=True)
        for entry in self.launches:
            if entry["type"] == "run":
                in_force = entry["plan"] = digests[entry["amendments"]]
            elif entry["type"] == "end":
                attempt = f"attempts/{entry['cell']}.{entry['attempt']}"
                entry["seal"] = self._seal(
                    attempt if attempt in self.folders else f"cells/{entry['cell']}", in_force
                )
        self._chain(AMENDMENTS, self.amendments)
        self._chain("data/launches.jsonl", self.launches)
        self._chain("data/spend.jsonl", self.spend)
        for name, value in {
            "data/identity.json": self.identity,
            LOCK: self.lock,
            "data/protocol/protocol.json": plans[-1]["protocol"],
            "data/claims.json": self.claims,
        }.items():
            (self.root / name).write_bytes(encode(value))
        rebag(self.root)

    def _plans(self):
        self.plan["cells"] = self.raw_cells or [
            [cell["arm"], cell["repetition"], self._instance(cell)] for cell in self.cells
        ]
        plans = [self.plan]
        for amendment in self.amendments:
            plans.append(copy.deepcopy(plans[-1]))
            for change in amendment["changes"]:
                node, (*parents, key) = plans[-1], change["path"]
                for parent in parents:
                    node = node[parent]
                node.pop(key, None)
                node |= {key: change["after"]} if "after" in change else {}
        return plans

    def _instance(self, cell):
        instance = {name: cell[name] for name in self.plan["instances"][0]}
        if instance not in self.plan["instances"]:
            self.plan["instances"].append(instance)
        return self.plan["instances"].index(instance)

    def _chain(self, name, entries):
        previous, lines = self.lock["digest"], []
        for entry in entries:
            lines.append(encode(entry | {"previous": previous}))
            previous = sha(lines[-1])
        (self.root / name).write_bytes(b"".join(line + b"\n" for line in lines))

    def _seal(self, name, plan):
        folder, contents = self.root / "data" / name, self.folders[name]
        folder.mkdir(parents=True, exist_ok=True)
        contents["events.jsonl"][0]["plan"] = plan
        self.digest_requests(contents["events.jsonl"])
        for file, value in contents.items():
            lines = value if file.endswith(".jsonl") else [value]
            (folder / file).write_bytes(b"".join(encode(line) + b"\n" for line in lines))
        (folder / "MANIFEST.sha256").write_bytes(listing := manifest(folder, sorted(contents)))
        return sha(listing)

    @staticmethod
    def digest_requests(events):
        lines, context = {}, []
        for event in events:
            if event["type"] == "session":
                opening, context = digest(event), []
            elif event["type"] == "message":
                lines[event["id"]] = digest(event)
                context += [] if event.get("aside") else [event["id"]]
            elif event["type"] == "edit":
                context = [number for number in context if number not in event["remove"]]
                context[event["at"] : event["at"]] = event["insert"]
            elif event["type"] == "request":
                ids = event.get("ids") or context
                event |= {
                    "messages": len(ids),
                    "sha256": sha("".join([opening, *map(lines.get, ids)]).encode()),
                }


def writable_copy(deposit, target):
    root = shutil.copytree(deposit, target, copy_function=shutil.copyfile)
    for folder in (root, *root.rglob("*/")):
        folder.chmod(0o755)
    return root
