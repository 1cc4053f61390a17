"""A session to drive by hand, for testing channels and tools without a protocol."""

import json
from itertools import count

from harness.agents.loop import Loop
from harness.deposit.event_log import EventLog
from harness.protocol.arms import Arm
from harness.protocol.parts import build
from harness.protocol.worker import Limits, Profile
from harness.runner.replay import Recording
from harness.session.cell import Cell
from harness.session.interfaces import Instance
from harness.session.knowledge import Article, Knowledge
from harness.session.messages import Call, Message
from harness.session.meter import Meter
from harness.session.session import Session
from harness.session.workspace import Workspace
from harness.workloads.files import FileOptions, Files


def article(address, capsule="A capsule long enough to be told apart.", body="", rule=False):
    return Article(address, capsule, body, "2025-01-01", rule)


class Bench:
    def __init__(self, channels=(), articles=(), files=None, journal=(), prompt=None, **file_options):
        knowledge = Knowledge({each.address: each for each in articles}, tuple(journal))
        workspace = Workspace({path: text.encode() for path, text in (files or {}).items()})
        built = [build("channel", spec) for spec in Arm(channels=list(channels)).channels]
        self.log, idle, self._ids = EventLog(), Recording([]), count(1)
        meter = Meter(idle.route(Profile()), Limits(), idle, self.log)
        self.whole = Cell(Instance({}, {}, knowledge=knowledge), built, Loop(None), "", meter, self.log)
        self.cell = self.whole.context
        self.session = Session(
            self.cell, "task", workspace, Files(FileOptions(**file_options), workspace).tools()
        )
        if prompt:
            self.session.add(Message("user", prompt), "prompt")

    def call(self, name, /, **arguments):
        """One tool call; returns its result."""
        self.last = Call(f"c{next(self._ids)}", name, json.dumps(arguments))
        self.session.run_tool(self.last)
        return self.session.context[-1].message.content

    def turn(self, *calls):
        """A turn of `(name, arguments)` calls; returns the addresses that were surfaced after it."""
        seen, made = len(self.events("surfacing")), []
        for name, arguments in calls:
            self.call(name, **arguments)
            made.append(self.last)
        for channel in self.cell.channels:
            channel.after_turn(tuple(made))
        for channel in self.cell.channels:
            channel.before_request()
        return [event["address"] for event in self.events("surfacing")[seen:]]

    def events(self, type):
        return [event for event in self.log.events if event["type"] == type]
