"""Jobs, wires and replay change no number."""

import shutil

from harness.deposit.folder import Deposit
from harness.workloads.files import Files
from tests.runner.rig import Rig, contents, findings, script
from tests.support.servers import serve
from tests.support.studies import frozen_protocol


def grades(deposit):
    return {cell: deposit.stored_grades(cell) for cell in deposit.cells}


def test_jobs_write_the_cells_of_a_sequential_run(rehearsal, small_deposit):
    rehearsal.protocol = frozen_protocol(rehearsal.folder)
    deposit, sequential = rehearsal.finish(jobs=8), Deposit(small_deposit)
    assert grades(deposit) == grades(sequential)
    assert deposit.results == sequential.results


def test_the_reference_worker_scores_the_same_over_http(tmp_path, small_deposit):
    """On the wire that keeps messages apart. Its luck is seeded by the text of its prompt."""
    in_process = Deposit(small_deposit)
    with serve(script(), "anthropic") as server:
        deposit = (
            Rig(tmp_path, "anthropic").freeze(workload=in_process.protocol.workload).finish(server, jobs=4)
        )
    assert grades(deposit) == grades(in_process)
    assert findings(deposit) == findings(in_process)


def test_replay_names_the_first_event_that_differs(small_deposit, cli, monkeypatch, tmp_path):
    deposit = Deposit(shutil.copytree(small_deposit, tmp_path / "copy"))
    assert cli("replay", deposit.root).out == "12 graded cells replayed, and every event matches.\n"
    monkeypatch.setitem(Files.wording, "written", "Saved {path}.")
    outcome = cli("replay", deposit.root)
    events = deposit.events(deposit.last_attempt("push-r01"))
    first = next(n for n, event in enumerate(events, 1) if event.get("content", "").startswith("Wrote "))
    assert outcome.code == 1 and f"push-r01: event {first} (message): content" in outcome.out
    assert contents(deposit.root) == contents(small_deposit)
