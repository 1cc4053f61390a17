"""`run`: take a frozen study to a finished deposit, from wherever it stands."""

import os
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from harness.deposit import disk, source
from harness.deposit.event_log import EventLog
from harness.deposit.events import EndEvent
from harness.deposit.folder import Deposit, default_folder
from harness.deposit.spend import spent
from harness.errors import BadInput, Refused
from harness.protocol.lock import Lock
from harness.runner import freezing, history, opening
from harness.runner.access import DEFAULT_WAIT, Access, Deployment, PerModel, whose
from harness.runner.attempt_log import AttemptLog
from harness.runner.budget import AttemptBudget, Budget, Caps
from harness.runner.dispatch import Dispatch, Observer
from harness.runner.executor import Executor, Local
from harness.runner.finishing import finish
from harness.runner.freezing import Frozen
from harness.runner.jobs import Jobs
from harness.runner.study import Study
from harness.session.meter import Wallet
from harness.text import StrPath, real_path

MAX_JOBS = 256
_NEEDS_PRICES = """\
--max-usd needs the model's prices. Save these lines as model.yaml, in dollars for a million tokens, \
and pass {option}:

provider: {provider}
name: {name}
prices: {{input: …, cached: …, cache_write: …, output: …}}"""


def run(
    protocol: StrPath,
    out: StrPath | None = None,
    *,
    model: PerModel = None,
    base_url: PerModel = None,
    key_env: PerModel = None,
    judge_base_url: str | None = None,
    judge_key_env: str | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    max_usd: float | None = None,
    max_tokens: int | None = None,
    wait: float = DEFAULT_WAIT,
    smoke: bool = False,
    report: bool = True,
    no_report: bool = False,
    allow_unsandboxed: bool = False,
    carry_on_from: StrPath | None = None,
    observer: Observer | None = None,
) -> Deposit:
    """Run, or resume, a frozen protocol. A finished deposit is returned as it is.

    The keywords are the flags of `harness run`, with `carry_on_from` for `--from`.
    Raises `Refused` when the run stops short; calling again carries on.
    """
    observer, caps, mode = observer or Observer(), Caps(max_usd, max_tokens), "smoke" if smoke else "study"
    frozen = freezing.frozen(protocol)
    protocol_file = frozen.path
    frozen = freezing.on_model(frozen, model) if model else frozen
    study = frozen.study
    judges = _new_judges(study, Path(carry_on_from)) if carry_on_from else None
    access = Access(base_url, key_env, allow_unsandboxed, judge_base_url, judge_key_env, wait, judges)
    root = Path(out) if out else default_folder(study.protocol.name, smoke=smoke)
    _check_place(root)
    if Deposit(root).finished:
        return _already_finished(Deposit.at(root), frozen, mode, observer)
    if frozen.path is None and not smoke and Path(registered := f"{study.protocol.name}.yaml").is_file():
        observer.note(
            f"Warning: {registered} is this study, frozen for this model. A run with --model has another lock, and "
            f"will not match its registration. To run that one, press Ctrl-C and use `harness run {registered}`."
        )
    servers = access.deployments(study.protocol)
    _check_request(study, caps, jobs, wait)
    addresses = [server.endpoint.address for server in servers if server.endpoint]
    _require_cap([address.host for address in addresses if not address.loopback], caps)
    with ExitStack() as stack:

        def connect() -> Executor:
            executor = stack.enter_context(closing(_executor(study, access, cluster)))
            _require_cap(executor.hosts, caps)
            _announce(servers, executor.hosts, observer)
            return executor

        # A folder is not made until all else is ready. One that exists is checked before any server hears of the run.
        executor = None if Deposit(root).begun else connect()
        stack.enter_context(_holding(root))
        if Deposit(root).finished:
            return _already_finished(Deposit.at(root), frozen, mode, observer)
        start = opening.inspect(root, frozen, mode, Path(carry_on_from) if carry_on_from else None)
        if study.protocol.paid and not (start.past and start.past.launches.attempts):
            _warn_of_earlier_runs(start.lock, mode, observer)
        executor = executor or connect()
        deposit = opening.make_ready(root, frozen, mode, start)
        jobs = jobs or min(executor.slots, MAX_JOBS)
        _work(deposit, study, executor, caps, jobs, start, observer, protocol_file)
        if tuple(disk.entries(deposit.amendments)) != deposit.lock.amendments:
            raise Refused(f"{root} was amended while it ran; repeat the command to finish it")
        finish(deposit, report=report and not no_report)
    if smoke and study.protocol.paid:
        observer.note("Freeze again before you register the study, so that its text declares this trial.")
    return deposit


def run_for_free(frozen: Frozen, root: Path) -> Deposit:
    """Play a study that names no real model into an empty folder, with no report."""
    study, observer = frozen.study, Observer()
    with closing(Local(study, Access())) as executor:
        if executor.hosts:
            raise Refused(f"{executor.hosts[0]} may charge for this study; use `harness run` with a cap")
        start = opening.inspect(root, frozen, "study", None)
        deposit = opening.make_ready(root, frozen, "study", start)
        _work(deposit, study, executor, Caps(), 1, start, observer, None)
    finish(deposit, report=False)
    return deposit


def _new_judges(study: Study, earlier: Path) -> list[str] | None:
    """All the work that amendments can add to a finished deposit."""
    if not Deposit(earlier).finished:
        return None
    return [
        judge for judge in study.protocol.judged_by if judge not in Deposit.at(earlier).protocol.judged_by
    ]


def _announce(servers: list[Deployment], other_hosts: list[str], observer: Observer) -> None:
    """The path of a URL is left out, since some gateways take their key in it."""
    for server in servers:
        if endpoint := server.endpoint:
            requests = f"Requests for {server.profile.label if server.arms else whose(server.role)}"
            observer.note(
                f"{requests} go to {endpoint.address.origin} on the {endpoint.wire} wire, "
                f"with the key in {endpoint.key_env} if it is set."
            )
    for host in other_hosts:
        observer.note(f"Text from the cells also goes to {host}.")


def _executor(study: Study, access: Access, cluster: str | None) -> Executor:
    if cluster is None:
        return Local(study, access)
    if study.protocol.arms_with_systems:
        raise Refused("a memory system's state stays on one machine; use --jobs in place of --cluster")
    from harness.runner.cluster.coordinator import Cluster

    return Cluster(cluster, study, access)


def _work(
    deposit: Deposit,
    study: Study,
    executor: Executor,
    caps: Caps,
    jobs: int,
    start: opening.Start,
    observer: Observer,
    protocol_file: Path | None,
) -> None:
    """Close what an earlier run left open, then play every pending cell."""

    job_of = Jobs(deposit, study).of

    def play(cell: str, wallet: Wallet, log: EventLog) -> None:
        executor.play(job_of(cell), wallet, log)

    with closing(
        AttemptLog(deposit, lambda cell: study.instance(cell["arm"], cell["repetition"]).gold)
    ) as attempts:
        attempts.recover(start.leftovers)
        lineage = {"supersedes": start.supersedes} if start.supersedes else {}
        attempts.begin_run(max_usd=caps.usd, max_tokens=caps.tokens, jobs=jobs, **lineage, **executor.record)
        so_far = spent(disk.entries(deposit.spend_journal))
        paid = bool(executor.hosts or study.protocol.paid)
        budget = Budget(attempts.journal, so_far, caps, observer.note, durable=paid)
        if "pending" in map(deposit.standing, deposit.launchable):
            if "servers" in executor.record:
                _probe(executor, AttemptBudget(budget, None, len(deposit.launches.runs)), observer)
            if study.protocol.paid:
                _remember(history.RealRun.of(deposit, protocol_file), observer)
        Dispatch(attempts, budget, play, observer).run(jobs)


def _check_place(root: Path) -> None:
    for parent in real_path(root).parents:
        if Deposit(parent).begun and Deposit(parent).launch_log.exists():
            raise Refused(f"{root} is inside the deposit {parent}, which must not change; use another --out")


@contextmanager
def _holding(root: Path) -> Iterator[None]:
    """The folder, for this runner alone. Whatever the disk refuses is a stop that can be resumed."""
    try:
        with disk.exclusively(root):
            yield
    except OSError as error:
        raise disk.DiskError(Path(error.filename or root), error) from None


def _already_finished(deposit: Deposit, frozen: Frozen, mode: str, observer: Observer) -> Deposit:
    if len(opening.admit(deposit.intact(), frozen, mode).amendments) > len(deposit.lock.amendments):
        raise Refused(
            f"{deposit.root} was finished before the last amendment, and is never overwritten. "
            f"To apply it, add --from {deposit.root} and give a new --out"
        )
    observer.note(f"{deposit.root} is already finished, and stays as it is.")
    if source.SourceCode(frozen.lock.plan["protocol"]).digest != deposit.launches.runs[-1]["source"]:
        observer.note(
            "Warning: these results come from other code than today's. To run it anew, give another --out."
        )
    return deposit


def _check_request(study: Study, caps: Caps, jobs: int | None, wait: float) -> None:
    others = study.protocol.other_models
    if not 0 <= wait < 1e7:
        raise BadInput(f"--wait is {wait}; it must be a number of seconds, from 0")
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise BadInput(f"--jobs is {jobs}; it must be from 1 to {MAX_JOBS}")
    for flag, cap in (("--max-usd", caps.usd), ("--max-tokens", caps.tokens)):
        if cap is not None and not 0 < cap < 1e15:
            raise BadInput(f"{flag} is {cap}; it must be a number above 0")
    for role, other in others.items():
        if caps.usd is not None and other.prices is None:
            raise Refused(
                f"--max-usd needs {whose(role)}'s prices too; add `prices` to the profile of {other.label}, "
                "or use --max-tokens"
            )
    for name, arm in study.protocol.arms.items():
        profile = study.protocol.model_of(name)
        if caps.usd is not None and profile.prices is None and not (others and profile.rehearsal):
            option = (
                f"--model {study.protocol.level_of_model(name)}=model.yaml"
                if arm.model
                else "--model model.yaml"
            )
            raise Refused(_NEEDS_PRICES.format(option=option, provider=profile.provider, name=profile.name))
    if study.protocol.clean_commit and source.environment()["dirty"] is not False:
        raise Refused(
            "the protocol sets clean_commit; run it from a git checkout with every change committed"
        )


def _require_cap(hosts: list[str], caps: Caps) -> None:
    if hosts and caps == Caps():
        raise Refused(f"{hosts[0]} may charge for this run, so it needs a cap; add --max-usd or --max-tokens")


def _warn_of_earlier_runs(lock: Lock, mode: str, observer: Observer) -> None:
    if earlier := history.of_lock(lock.digest, mode):
        last, times = earlier[-1], "once" if len(earlier) == 1 else f"{len(earlier)} times"
        is_there = os.path.isdir(last.folder)  # noqa: PTH112  Unlike `Path.is_dir`, it raises nothing.
        resume = f", and add --out {shlex.quote(last.folder)} to use that run" if is_there else ""
        observer.note(
            f"Warning: this lock has been run on a real model {times} already, last on {last.began[:10]} in "
            f"{last.folder}. This is another run, and pays again. Press Ctrl-C to stop{resume}."
        )


def _remember(run: history.RealRun, observer: Observer) -> None:
    try:
        history.remember(run)
    except OSError as error:
        observer.note(
            f"No note of this run could be kept ({error.strerror}), so a later run or freeze may not know of it. "
            "XDG_STATE_HOME names the folder for such notes."
        )


def _probe(executor: Executor, wallet: AttemptBudget, observer: Observer) -> None:
    """Stop if a server does not take the study's requests, before any cell is spent on finding that out."""
    executor.probe(wallet, log := EventLog())
    end = EndEvent.read(log.events[-1])
    if end.state != "completed":
        raise Refused(f"stopped: {end.detail}. The same command carries on from here")
    for warning in end.detail.splitlines():
        observer.note(f"Warning: {warning}. Press Ctrl-C to stop.")
