"""A user's memory system: one metered ingest for each history, and the same terms for every arm."""

import json
import shutil
import subprocess
import sys
from itertools import count
from types import SimpleNamespace

import pytest
from openai import OpenAI

import harness
from harness.deposit.spend import spent
from tests.support.benchmarks import EXAMPLES, checked, events, locomo, model, models, scripted, study
from tests.support.servers import overflow, says
from tests.support.studies import frozen_protocol

NO_CLAIMS = {"bm25-beats-none": None, "full-differs-from-bm25": None}


class Probe(harness.MemorySystem):
    """It does what its test tells it to."""

    hooks = {}

    def version(self):
        return self.hooks.get("version", "1")

    def ingest(self, documents):
        (self.folder / "store").write_text(documents[0].text)
        self.hooks.get("ingest", lambda *_: None)(self, documents)

    def search(self, query, k):
        return self.hooks.get("search", lambda *_: [])(self, k)

    def client(self):
        return OpenAI(base_url=self.connect().base_url, api_key=self.connect().key, max_retries=0)


@pytest.fixture
def probe(monkeypatch):
    monkeypatch.setitem(sys.modules, "probe_system", SimpleNamespace(Probe=Probe, __spec__=None))
    monkeypatch.setattr(Probe, "hooks", {})
    return Probe.hooks


def with_system(tmp_path, system="probe_system:Probe", **fields):
    arms = {"none": None, "full": None, "bm25": None, "mine": [{"kind": "memory", "system": system}]}
    fields = {"arms": arms, "claims": NO_CLAIMS, "measures": {"judged": None}} | fields
    return study(locomo(tmp_path), **fields)


@pytest.fixture
def facts(tmp_path):
    shutil.copy(EXAMPLES / "fact_memory.py", tmp_path)
    return with_system(
        tmp_path,
        "fact_memory:FactMemory",
        worker={"model": model("reader")},
        memory={"model": model("noter")},
    )


def run(path, server=None, **options):
    urls = server and [server.url, *(f"{role}={server.url}" for role in options.pop("roles", ()))]
    return harness.run(path, path.with_name("deposit"), base_url=urls, report=False, **options)


def test_the_example_is_short():
    assert len((EXAMPLES / "fact_memory.py").read_text().splitlines()) < 30


def test_each_history_is_ingested_once_and_every_token_is_reported(facts):
    with models() as server:
        deposit = checked(run(facts, server, roles=["memory"], jobs=3))
    assert (
        sum(
            request.body["model"] == "noter" and "List the" in str(request.body)
            for request in server.requests
        )
        == 8
    )
    assert spent(deposit.journal()).tokens == sum(server.served)
    summary, probes = (
        deposit.results["summaries"]["mine"],
        spent(e for e in deposit.journal() if e["cell"] is None),
    )
    assert 8 * summary["tokens"]["mean"] == pytest.approx(sum(server.served) - probes.tokens)
    assert 8 * summary["usd"]["mean"] == pytest.approx(spent(deposit.journal()).usd - probes.usd)
    assert 8 * summary["ingest_tokens"]["mean"] == pytest.approx(deposit.results["ingests"]["mine"]["tokens"])
    assert summary["recall"]["n"] == 0, "it names no sources"
    assert summary["f1"]["mean"] > 0.5 and not deposit.drift()


def test_a_cap_stops_an_ingest_and_a_resume_keeps_those_that_are_done(facts):
    with models() as server:
        run(facts, server, roles=["memory"])
        journal = harness.Deposit(facts.with_name("deposit")).journal()
        shutil.rmtree(facts.with_name("deposit"))
        second = [n for n, e in enumerate(journal) if str(e["cell"]).endswith("ingest") and e["call"] == 3][2]
        cap = spent(journal[: second + 1]).tokens - 1
        with pytest.raises(harness.Refused, match="could pass --max-tokens"):
            run(facts, server, roles=["memory"], max_tokens=cap)
        stopped = harness.Deposit(facts.with_name("deposit"))
        assert [each.state for each in stopped.launches.every()] == ["completed", "stopped"]
        (kept,) = stopped.states.glob("*/facts.json")
        text, before = kept.read_text(), len(server.requests)
        kept.write_text("[]")
        with pytest.raises(harness.Refused, match="is not as its ingest left it"):
            run(facts, server, roles=["memory"])
        assert len(server.requests) == before
        kept.write_text(text)
        deposit = checked(run(facts, server, roles=["memory"]))
    assert [len(deposit.launches.of(each)) for each in deposit.auxiliary.sharing] == [1, 2]


def test_a_system_that_swallows_errors_cannot_hide_a_stop(tmp_path, probe):
    def swallowing(system, _):
        try:
            system.client().chat.completions.create(
                model="x", messages=[{"role": "user", "content": "Long."}]
            )
        except Exception:
            return

    probe["ingest"] = swallowing
    path = with_system(tmp_path, worker={"model": model("reader")})
    with (
        models(
            lambda messages, _: overflow("openai") if messages[-1].content == "Long." else "Yes."
        ) as server,
        pytest.raises(harness.Refused, match="too long for its model"),
    ):
        run(path, server)


def test_embeddings_tools_and_structured_output_are_metered_and_replayed(tmp_path, probe):
    form, tool = {"type": "json_object"}, {"type": "function", "function": {"name": "note", "parameters": {}}}

    def searching(system, _):
        client, asked = system.client(), [{"role": "user", "content": "List the facts: I painted it."}]
        width = len(client.embeddings.create(model="x", input=["one", "two"]).data[1].embedding)
        client.chat.completions.create(
            model="x", messages=asked, response_format=form, tools=[tool], tool_choice="none"
        )
        return [f"{width} wide"]

    probe["search"] = searching
    embedder = model("vectors", prices={"input": 1000, "output": 0})
    path = with_system(tmp_path, worker={"model": model("reader")}, memory={"embedder": embedder})
    with models() as server:
        deposit = run(path, server, roles=["embedder"])
    probe["search"] = None
    checked(deposit)
    assert spent(deposit.journal()).tokens == sum(server.served)
    assert sum(request.body.get("response_format") == form for request in server.requests) == 8
    assert {
        (each["tokens"], each["usd"]) for each in events(deposit, "usage") if each["purpose"] == "embedder"
    } == {(2, 0.002)}
    assert "- 64 wide" in events(deposit, "message", "r02")[-3]["content"]


def test_each_question_starts_from_the_state_after_ingest(tmp_path, probe):
    def scribbling(system, _):
        store = system.folder / "store"
        before = store.read_text()
        store.write_text("changed")
        return [before]

    probe["search"] = scribbling
    deposit = checked(run(with_system(tmp_path), jobs=2))
    shown = {event["content"] for event in events(deposit, "message") if event["origin"] == "notice"}
    assert shown == {f"<memories>\n- Ines: Hello from week {number}.1!\n</memories>" for number in (0, 1)}


def test_no_system_shows_more_than_the_study_allows(tmp_path, probe, monkeypatch):
    monkeypatch.setattr(Probe, "cites", True)
    probe["search"] = lambda *_: [harness.Hit("x" * 150, [f"s{n}t2"]) for n in [1, 2, 3, 4] * 9]
    deposit = checked(run(with_system(tmp_path, memory={"results": 5, "context_tokens": 100})))
    first = events(deposit, "retrieval")[0]
    assert [first[key] for key in ("found", "shown", "context_tokens", "sources")] == [
        5,
        3,
        99,
        ["s1t2", "s2t2"],
    ]
    assert deposit.results["summaries"]["mine"]["recall"]["mean"] == 0.5


def test_a_claim_on_a_system_that_finds_nothing_is_withheld(tmp_path, probe):
    claim = {"measure": "f1", "arm": "mine", "expect": "lower", "against": 0.5}
    results = checked(run(with_system(tmp_path, claims=NO_CLAIMS | {"poor": claim}))).results
    assert results["summaries"]["mine"]["empty"]["mean"] == 1
    assert (results["claims"][0]["verdict"], results["claims"][0]["affected"]) == (
        "withheld",
        {"empty_searches": {"mine": 8}},
    )


def test_state_that_is_kept_elsewhere_stops_the_run(tmp_path, probe):
    probe["ingest"] = lambda system, _: (system.folder / "store").unlink()
    with pytest.raises(harness.Refused, match="left nothing in self"):
        run(with_system(tmp_path))


@pytest.mark.parametrize(
    ("name", "message"), [("ingest", r"ingest of .* is async"), ("__init__", "move its set-up")]
)
def test_a_class_that_could_not_work_is_refused_at_the_freeze(tmp_path, probe, monkeypatch, name, message):
    async def later(self): ...

    monkeypatch.setattr(Probe, name, later)
    with pytest.raises(harness.BadInput, match=message):
        with_system(tmp_path)


@pytest.mark.parametrize("failure", [KeyError, SystemExit])
def test_a_first_ingest_that_fails_stops_the_run_while_it_can_be_mended(tmp_path, probe, failure):
    def failing(*_):
        raise failure("oops")

    probe["ingest"], path = failing, with_system(tmp_path)
    with pytest.raises(harness.Refused, match=rf"raised {failure.__name__} at test_systems.py:\d+"):
        run(path)
    del probe["ingest"]
    assert checked(run(path)).results["flow"]["mine"]["graded"] == 8


def test_a_replay_needs_none_of_the_systems_code(facts):
    with models() as server:
        deposit = run(facts, server, roles=["memory"], smoke=True)
    facts.with_name("fact_memory.py").unlink()
    subprocess.run([sys.executable, "-m", "harness", "replay", deposit.root], check=True, capture_output=True)


def test_the_cells_of_a_lost_ingest_are_lost_and_never_scored(tmp_path, probe):
    tries = count()
    probe["ingest"] = lambda *_: 1 / (next(tries) == 0)
    deposit = checked(run(with_system(tmp_path, measures={})))
    assert [deposit.results["flow"]["mine"][key] for key in ("launched", "graded", "lost")] == [4, 4, 4]
    assert "raised ZeroDivisionError" in json.dumps(events(deposit, "end"))
    assert deposit.results["judges"]["judge"]["due"] == 4


@pytest.mark.parametrize(
    ("found", "message"),
    [
        ("text", "must return a list"),
        ([{"text": "x"}], "must return a list"),
        ([harness.Hit("x", ["s1t1"])], "set `cites"),
    ],
)
def test_a_search_of_the_wrong_shape_stops_the_run(tmp_path, probe, found, message):
    probe["search"] = lambda *_: found
    with pytest.raises(harness.Refused, match=message):
        run(with_system(tmp_path))


def test_a_source_that_is_no_document_stops_the_run(tmp_path, probe, monkeypatch):
    monkeypatch.setattr(Probe, "cites", True)
    probe["search"] = lambda *_: [harness.Hit("x", ["D1:2"])]
    with pytest.raises(harness.Refused, match="names the source 'D1:2'"):
        run(with_system(tmp_path))


def test_the_lock_holds_the_version(tmp_path, probe):
    path = with_system(tmp_path)
    probe["version"] = "2"
    with pytest.raises(harness.Refused, match="system_version changed from"):
        run(path)


def test_an_ingest_that_was_cut_truncated_or_not_counted_withholds_the_claim(tmp_path, probe):
    asked = [{"role": "user", "content": "word " * 9000}]
    probe["ingest"] = lambda system, _: system.client().chat.completions.create(model="x", messages=asked)
    probe["search"] = lambda *_: ["A memory."]
    claim = {"measure": "tokens", "arm": "mine", "expect": "lower", "against": 1e6}
    path = with_system(tmp_path, worker={"model": model("reader")}, claims=NO_CLAIMS | {"cheap": claim})
    replies = {
        "prompt_cut": says("", usage=harness.Usage(4096, output=1)),
        "unreadable": says("", usage=harness.Usage(9000, output=200), stop="length"),
        "cost_unknown": says("", usage=None),
    }
    for threat, reply in replies.items():
        shutil.rmtree(path.with_name("deposit"), ignore_errors=True)
        with models(
            lambda m, t, reply=reply: reply if len(m[-1].content) > 9000 else scripted(m, t)
        ) as server:
            (entry,) = checked(run(path, server)).results["claims"]
        assert (entry["verdict"], entry["affected"]) == ("withheld", {threat: {"mine": 8}})


def test_the_questions_of_one_folder_of_notes_share_one_ingest(tmp_path):
    questions = {
        name: {"question": f"Which number has the {name} shed?", "answer": f"n{len(name)}x"}
        for name in ("north", "east")
    }
    notes = {f"{name}.md": f"The {name} shed has the number `n{len(name)}x`." for name in questions}
    path = frozen_protocol(
        tmp_path,
        repetitions=2,
        workload={"kind": "questions", "knowledge": notes, "questions": questions},
        arms={"bm25": [{"kind": "memory", "system": "sparse"}]},
        measures={"found": {"sum": "found", "where": {"type": "retrieval"}}},
        claims={},
        families={},
    )
    results = checked(run(path)).results
    assert (results["ingests"]["bm25"]["planned"], results["summaries"]["bm25"]["found"]["mean"]) == (1, 2)
