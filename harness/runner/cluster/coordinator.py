"""The executor that hands cells to a Dask cluster's nodes."""

import secrets
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from harness.canonical import Json, canonical, digest
from harness.clock import awake
from harness.deposit.event_log import EventLog
from harness.deposit.events import EndEvent
from harness.deposit.source import SourceCode
from harness.deposit.spend import Charge
from harness.errors import Refused
from harness.runner.access import Access
from harness.runner.cluster import node
from harness.runner.cluster.node import Answer
from harness.runner.jobs import Job
from harness.runner.study import Study
from harness.session.endings import Halt
from harness.session.meter import Wallet

PATIENCE_SECONDS = 30
"""How long to wait for the scheduler, and for a first or a replacement node."""


class NodeLost(Exception):
    pass


class Cluster:
    def __init__(self, address: str, study: Study, access: Access) -> None:
        self._client, self._run, self._numbers = _connect(address), secrets.token_hex(16), count()
        protocol = study.protocol.as_json()
        self._terms = self._run, protocol, access, SourceCode(protocol).digest, digest(study.plan())
        self._admitted: dict[str, Json] = {}
        self._load, self._lost, self._guard = Counter[str](), set[str](), threading.Lock()
        try:
            self.slots = sum(self._nodes().values())
        except (Halt, NodeLost) as failure:
            self.close()
            raise Refused(str(failure)) from None
        nodes = list({canonical(each): each for each in self._admitted.values()}.values())
        self.hosts: list[str] = nodes[0]["hosts"]
        self.record: Json = {"nodes": [each["environment"] for each in nodes]}
        self.record |= {name: nodes[0][name] for name in ("sandbox", "servers") if name in nodes[0]}

    def play(self, job: Job, wallet: Wallet, log: EventLog) -> None:
        self._job("play", (job,), wallet, log)

    def probe(self, wallet: Wallet, log: EventLog) -> None:
        self._job("probe", (), wallet, log)

    def close(self) -> None:
        for address in self._admitted.keys() - self._lost:
            with suppress(NodeLost):
                self._call(address, node.release, self._run)
        self._client.close()

    def _job(self, method: str, given: tuple[Any, ...], wallet: Wallet, log: EventLog) -> None:
        """Have a node call a method of its own executor, and serve it as its wallet until that returns."""
        number, reserved = next(self._numbers), dict[int, Charge]()

        def reserve(call: int, charge: Charge) -> None:
            log.flush()
            wallet.reserve(call, charge)
            reserved[call] = charge

        def settle(call: int, charge: Charge) -> None:
            del reserved[call]
            wallet.settle(call, charge)

        services: dict[str, Callable[..., None]] = {"reserve": reserve, "settle": settle, "wait": wallet.wait}
        try:
            with self._least_busy() as address:
                request = self._call(address, node.begin, self._run, number, method, given, log.events)
                while True:
                    for event in request.events if request else ():
                        log.append(event)
                    if request and request.method is None:
                        return
                    answer = request and _answer(services[request.method], request.arguments)
                    request = self._call(address, node.step, self._run, number, answer)
        except NodeLost:
            for call, charge in reserved.items():
                wallet.settle(call, charge)
            log.record(EndEvent(state="interrupted", detail="its cluster worker was lost"))
        except Halt as halt:
            log.record(EndEvent(state=halt.state, detail=str(halt)))

    @contextmanager
    def _least_busy(self) -> Iterator[str]:
        with self._guard:
            threads = self._nodes()
            address = min(threads, key=lambda each: self._load[each] / threads[each])
            self._load[address] += 1
        try:
            yield address
        finally:
            with self._guard:
                self._load[address] -= 1

    def _nodes(self) -> dict[str, int]:
        """The threads of each live node. One that is new is checked before it is given anything."""
        deadline = awake() + PATIENCE_SECONDS
        while not (threads := {a: n for a, n in self._threads().items() if a not in self._lost}):
            if awake() > deadline:
                raise Halt(
                    f"the cluster has had no worker for {PATIENCE_SECONDS} seconds; start a `dask worker`"
                )
            time.sleep(0.2)
        for address in threads.keys() - self._admitted.keys():
            verdict = self._call(address, node.admit, *self._terms)
            first = next(iter(self._admitted.values()), verdict)
            if any(verdict.get(key) != first.get(key) for key in ("sandbox", "hosts")):
                verdict.setdefault(
                    "refusal", "its sandbox, or the hosts that it would call, differ from the others'"
                )
            if "refusal" in verdict:
                raise Halt(f"the cluster worker {address} cannot take part: {verdict['refusal']}")
            self._admitted[address] = verdict
        return threads

    def _threads(self) -> dict[str, int]:
        try:
            return dict(self._client.nthreads())
        except Exception as error:
            raise Halt(f"the cluster's scheduler was lost ({type(error).__name__})") from None

    def _call(self, address: str, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self._client.run(function, *arguments, workers=[address])[address]
        except Exception as error:
            self._lost.add(address)
            raise NodeLost(
                f"the cluster worker {address} failed ({type(error).__name__}: {error}); "
                "check that it runs, with this release of prereg-harness installed"
            ) from None


def _answer(service: Callable[..., None], arguments: tuple[Any, ...]) -> Answer:
    try:
        service(*arguments)
    except Halt as halt:
        return Answer(halt=(str(halt), halt.state))
    return Answer()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise Refused(
            '--cluster needs the cluster extra; in a checkout, run pip install ".[cluster]"'
        ) from None
    try:
        return Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise Refused(f"there is no Dask scheduler at {address}: {error}") from None
