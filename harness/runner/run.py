"""`run`: take a frozen study to a finished deposit, from wherever it stands."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from harness.canonical import canonical
from harness.deposit import disk, source
from harness.deposit.events import EventLog
from harness.deposit.folder import Deposit, default_folder
from harness.deposit.spend import spent
from harness.errors import BadInput, Refused
from harness.protocol.worker import Profile
from harness.runner import freezing, instruments, opening
from harness.runner.attempt import play
from harness.runner.books import Books
from harness.runner.budget import Account, Budget, Caps
from harness.runner.dispatch import Dispatch, Observer
from harness.runner.finishing import finish
from harness.runner.freezing import Frozen
from harness.runner.study import Study
from harness.session.endings import Ended, Halt
from harness.session.meter import Meter
from harness.session.model import Fault, Model
from harness.session.outside import Outside
from harness.session.reuse import Lender
from harness.workers import models
from harness.workers.providers import Endpoint, probe

MAX_JOBS = 256
_NEEDS_PRICES = """\
--max-usd needs the model's prices. Save these lines as model.yaml, in dollars for a million tokens, \
and pass --model model.yaml:

provider: {provider}
name: {name}
prices: {{input: …, cached: …, output: …}}"""


def run(
    protocol: str | Path,
    out: str | Path | None = None,
    *,
    model: str | None = None,
    base_url: str | None = None,
    key_env: str | None = None,
    jobs: int = 1,
    max_usd: float | None = None,
    max_tokens: int | None = None,
    smoke: bool = False,
    report: bool = True,
    allow_unsandboxed: bool = False,
    carry_on_from: str | Path | None = None,
    observer: Observer | None = None,
) -> Deposit:
    """Run, or resume, a frozen protocol. A finished deposit is returned as it is.

    Raises `Refused` when the run stops short; calling again carries on.
    """
    observer, caps, mode = observer or Observer(), Caps(max_usd, max_tokens), "smoke" if smoke else "study"
    frozen = freezing.frozen(protocol)
    frozen = freezing.on_model(frozen, model) if model else frozen
    study, profile = frozen.study, frozen.study.worker.model
    root = Path(out) if out else default_folder(study.protocol.name, smoke=smoke)
    if Deposit(root).finished:
        return _already_finished(Deposit.at(root), frozen, mode, observer)
    where = models.endpoint(profile, base_url, key_env)
    _check_request(study, where, caps, jobs)
    sandbox = instruments.prepare(study, allow_unsandboxed=allow_unsandboxed)
    hosts = _prepare_parts(study, caps, observer)
    with closing(models.connect(profile, where)) as client:
        if where:
            observer.note(f"Requests go to {where.url}, with the key in {where.key_env} if it is set.")
        with _holding(root):
            if Deposit(root).finished:
                return _already_finished(Deposit.at(root), frozen, mode, observer)
            lineage = _open(root, frozen, mode, carry_on_from) | instruments.record(sandbox)
            deposit = Deposit.at(root)
            with closing(
                Books(deposit, lambda cell: study.instance(cell["arm"], cell["repetition"]).gold)
            ) as books:
                books.recover()
                books.begin_run(max_usd=max_usd, max_tokens=max_tokens, jobs=jobs, **lineage)
                so_far = spent(disk.entries(deposit.spend_journal))
                budget = Budget(books.journal, so_far, caps, durable=bool(hosts) or not profile.rehearsal)
                if where and not deposit.launches.attempts:
                    _probe(deposit, study, client, budget, observer)
                execute = partial(play, study, client, outside=Outside(sandbox, Lender(deposit)))
                Dispatch(books, budget, execute, observer).run(jobs)
            if (*disk.entries(deposit.data / "protocol/amendments.jsonl"),) != deposit.lock.amendments:
                raise Refused(f"{root} was amended while it ran; repeat the command to finish it")
            finish(deposit, report=report)
    return deposit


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
    if len(opening.admit(deposit, frozen, mode).amendments) > len(deposit.lock.amendments):
        raise Refused(
            f"{deposit.root} was finished before the last amendment, and is never overwritten. "
            f"To apply it, add --from {deposit.root} and give a new --out"
        )
    observer.note(f"{deposit.root} is already finished, and stays as it is.")
    return deposit


def _check_request(study: Study, where: Endpoint | None, caps: Caps, jobs: int) -> None:
    profile: Profile = study.worker.model
    if not 1 <= jobs <= MAX_JOBS:
        raise BadInput(f"--jobs is {jobs}; it must be from 1 to {MAX_JOBS}")
    for flag, cap in (("--max-usd", caps.usd), ("--max-tokens", caps.tokens)):
        if cap is not None and not 0 < cap < 1e15:
            raise BadInput(f"{flag} is {cap}; it must be a number above 0")
    if caps.usd is not None and profile.prices is None:
        raise Refused(_NEEDS_PRICES.format(provider=profile.provider, name=profile.name))
    if where and not where.loopback and caps == Caps():
        raise Refused(
            f"{where.host} may charge for this run, so it needs a cap; add --max-usd or --max-tokens"
        )
    if study.protocol.clean_commit and source.environment()["dirty"] is not False:
        raise Refused(
            "the protocol sets clean_commit; run it from a git checkout with every change committed"
        )


def _prepare_parts(study: Study, caps: Caps, observer: Observer) -> list[str]:
    """Returns the hosts, besides the worker's, that the run will call."""
    parts = [part for arm in study.protocol.arms for part in study.parts(arm)]
    for part in parts:
        part.prepare()
    hosts = sorted({host for part in parts for host in part.hosts()})
    for host in hosts:
        if caps == Caps():
            raise Refused(f"{host} may charge for this run, so it needs a cap; add --max-usd or --max-tokens")
        observer.note(f"Text from the cells also goes to {host}.")
    return hosts


def _open(root: Path, frozen: Frozen, mode: str, earlier: str | Path | None) -> dict[str, str]:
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


def _probe(deposit: Deposit, study: Study, client: Model, budget: Budget, observer: Observer) -> None:
    """One metered call, to warn of a server that drops tools before a study is spent on it."""
    if not any(texts["tools"] for texts in deposit.lock.plan["texts"].values()):
        return
    worker, wallet = study.worker, Account(budget, None, len(deposit.launches.runs))
    meter = Meter(client, worker.model, worker.limits, wallet, EventLog())
    size = len(
        canonical([[each.content for each in probe.MESSAGES], [tool.as_json() for tool in probe.TOOLS]])
    )
    try:
        reply = meter.complete(probe.MESSAGES, probe.TOOLS, size, session="probe", purpose="probe")
        warning = probe.judge(reply)
    except (Ended, Fault) as failure:
        warning = f"a test request failed, as the study's may ({failure})"
    except Halt as halt:
        raise Refused(f"stopped: {halt}. The same command carries on from here") from None
    if warning:
        observer.note(f"Warning: {warning}. Press Ctrl-C to stop.")
