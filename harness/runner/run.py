"""`run`: take a frozen study to a finished deposit, from wherever it stands."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness.canonical import Json
from harness.deposit import disk, source
from harness.deposit.event_log import EventLog
from harness.deposit.events import EndEvent
from harness.deposit.folder import Deposit, default_folder
from harness.deposit.spend import spent
from harness.errors import BadInput, Refused
from harness.protocol.plan import PlannedCell
from harness.runner import freezing, opening
from harness.runner.access import DEFAULT_WAIT, Access, Deployment, PerModel
from harness.runner.attempt_log import AttemptLog
from harness.runner.budget import AttemptBudget, Budget, Caps
from harness.runner.dispatch import Dispatch, Observer
from harness.runner.executor import Executor, Local
from harness.runner.finishing import finish
from harness.runner.freezing import Frozen
from harness.runner.study import Study
from harness.session.meter import Wallet
from harness.text import StrPath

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
    frozen = freezing.on_model(frozen, model) if model else frozen
    study = frozen.study
    access = Access(base_url, key_env, allow_unsandboxed, judge_base_url, judge_key_env, wait)
    root = Path(out) if out else default_folder(study.protocol.name, smoke=smoke)
    if Deposit(root).finished:
        return _already_finished(Deposit.at(root), frozen, mode, observer)
    servers = access.deployments(study.protocol)
    _check_request(study, caps, jobs, wait)
    addresses = [server.endpoint.address for server in servers if server.endpoint]
    _require_cap([address.host for address in addresses if not address.loopback], caps)
    with closing(_executor(study, access, cluster)) as executor:
        _require_cap(executor.hosts, caps)
        for server in servers:
            _announce(server, observer)
        for host in executor.hosts:
            observer.note(f"Text from the cells also goes to {host}.")
        with _holding(root):
            if Deposit(root).finished:
                return _already_finished(Deposit.at(root), frozen, mode, observer)
            lineage = _open(root, frozen, mode, carry_on_from)
            deposit = Deposit.at(root)
            _work(deposit, study, executor, caps, jobs or min(executor.slots, MAX_JOBS), lineage, observer)
            if tuple(disk.entries(deposit.data / "protocol/amendments.jsonl")) != deposit.lock.amendments:
                raise Refused(f"{root} was amended while it ran; repeat the command to finish it")
            finish(deposit, report=report and not no_report)
    return deposit


def _announce(server: Deployment, observer: Observer) -> None:
    """The path of a URL is left out, since some gateways take their key in it."""
    if endpoint := server.endpoint:
        whose = f"Requests for {server.profile.label}" if server.arms else "The judge's requests"
        observer.note(
            f"{whose} go to {endpoint.address.origin} on the {endpoint.wire} wire, "
            f"with the key in {endpoint.key_env} if it is set."
        )


def _executor(study: Study, access: Access, cluster: str | None) -> Executor:
    if cluster is None:
        return Local(study, access)
    from harness.runner.cluster.coordinator import Cluster

    return Cluster(cluster, study, access)


def _work(
    deposit: Deposit,
    study: Study,
    executor: Executor,
    caps: Caps,
    jobs: int,
    lineage: Json,
    observer: Observer,
) -> None:
    """Close what an earlier run left open, then play every pending cell."""

    def play(cell: PlannedCell, wallet: Wallet, log: EventLog) -> None:
        earlier = deposit.control_logs(cell["id"]) if study.workloads[cell["arm"]].reads_controls else {}
        executor.play(cell, earlier, wallet, log)

    with closing(
        AttemptLog(deposit, lambda cell: study.instance(cell["arm"], cell["repetition"]).gold)
    ) as attempts:
        attempts.recover()
        attempts.begin_run(max_usd=caps.usd, max_tokens=caps.tokens, jobs=jobs, **lineage, **executor.record)
        so_far = spent(disk.entries(deposit.spend_journal))
        paid = bool(executor.hosts or study.protocol.paid)
        budget = Budget(attempts.journal, so_far, caps, observer.note, durable=paid)
        if "servers" in executor.record and "pending" in map(deposit.standing, deposit.cells):
            _probe(executor, AttemptBudget(budget, None, len(deposit.launches.runs)), observer)
        Dispatch(attempts, budget, play, observer).run(jobs)


@contextmanager
def _holding(root: Path) -> Iterator[None]:
    """The folder, for this runner alone. Whatever the disk refuses is a stop that can be resumed."""
    for parent in root.resolve().parents:
        if Deposit(parent).begun and Deposit(parent).launch_log.exists():
            raise Refused(f"{root} is inside the deposit {parent}, which must not change; use another --out")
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
    return deposit


def _check_request(study: Study, caps: Caps, jobs: int | None, wait: float) -> None:
    judge = study.protocol.judge
    if not 0 <= wait < 1e7:
        raise BadInput(f"--wait is {wait}; it must be a number of seconds, from 0")
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise BadInput(f"--jobs is {jobs}; it must be from 1 to {MAX_JOBS}")
    for flag, cap in (("--max-usd", caps.usd), ("--max-tokens", caps.tokens)):
        if cap is not None and not 0 < cap < 1e15:
            raise BadInput(f"{flag} is {cap}; it must be a number above 0")
    if caps.usd is not None and judge and judge.prices is None:
        raise Refused(
            "--max-usd needs the judge's prices too; add judge.prices to the protocol, or use --max-tokens"
        )
    for name, arm in study.protocol.arms.items():
        profile = study.protocol.model_of(name)
        if caps.usd is not None and profile.prices is None and not (judge and profile.rehearsal):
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


def _open(root: Path, frozen: Frozen, mode: str, earlier: StrPath | None) -> dict[str, str]:
    """Make the folder ready for this run. Returns what the launch log should say of where it came from."""
    deposit, lineage = Deposit(root), dict[str, str]()
    if earlier is None and not deposit.begun:
        opening.begin(deposit, frozen.lock, mode, opening.starting_files(frozen), opening.weights(frozen))
        return lineage
    past = Deposit.at(root if deposit.begun else Path(earlier or root))
    lock = opening.admit(past, frozen, mode)
    opening.check_source(past, lock)
    if earlier is not None:
        lineage["supersedes"] = opening.superseded(Deposit.at(Path(earlier)), deposit)
    if not deposit.begun:
        opening.copy(past, deposit)
    opening.update(Deposit.at(root), lock, frozen)
    return lineage


def _probe(executor: Executor, wallet: AttemptBudget, observer: Observer) -> None:
    """Stop if a server does not take the study's requests, before any cell is spent on finding that out."""
    executor.probe(wallet, log := EventLog())
    end = EndEvent.read(log.events[-1])
    if end.state != "completed":
        raise Refused(f"stopped: {end.detail}. The same command carries on from here")
    for warning in end.detail.splitlines():
        observer.note(f"Warning: {warning}. Press Ctrl-C to stop.")
