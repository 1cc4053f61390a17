"""A plug-in of every kind, written against commit 6ae85c0. Never edit it to suit a later release."""

import json
import re
from pathlib import Path

import harness
from harness import Channel, Spec, ToolError, tool
from harness.session.sandbox import checkout  # The path that docs/sandbox.md gives.


class Pinned(Channel):
    """examples/pinned.py, with every hook. Each logs that it was called, so a replay checks their order."""

    class Options(Spec):
        most: int = 5

    wording = {
        "opening": "<pinned>\n{lines}\n</pinned>",
        "line": "{address}: {capsule}",
        "missing": "There is no note at {address}.",
        "reminder": "The pinned notes still hold.",
    }

    def start(self):
        self.reminded = False
        self.emit("hook", name="start")

    def opening(self):
        self.emit("hook", name="opening")
        articles = self.session.cell.knowledge.articles.values()
        newest = sorted(articles, key=lambda article: article.updated)[::-1][: self.options.most]
        for article in newest:
            self.emit("surfacing", address=article.address)
        lines = [self.say("line", address=each.address, capsule=each.capsule) for each in newest]
        return self.say("opening", lines="\n".join(lines))

    def after_prompt(self, prompt):
        self.emit("hook", name="after_prompt", characters=len(prompt))

    def before_tool(self, call, arguments):
        self.emit("hook", name="before_tool", tool=call.name, arguments=sorted(arguments))

    def after_tool(self, call, arguments, result):
        self.emit("hook", name="after_tool", tool=call.name, arguments=sorted(arguments))
        return result.rstrip()

    def after_turn(self, calls):
        self.emit("hook", name="after_turn", tools=[call.name for call in calls])
        if not self.reminded:
            self.session.notice(self.say("reminder"))
            self.reminded = True

    def before_request(self):
        self.emit("hook", name="before_request")

    def shed(self, overflowed):
        self.emit("hook", name="shed", overflowed=overflowed)
        return False

    def after_shed(self):
        self.emit("hook", name="after_shed")

    def close(self):
        self.emit("hook", name="close")

    @tool("Read one of the project's notes in full.", address="The note's address")
    def open_note(self, address: str) -> str:
        article = self.session.cell.knowledge.articles.get(address)
        if article is None:
            raise ToolError(self.say("missing", address=address))
        self.emit("memory", action="read", address=address)
        return article.body


class Sums(harness.Workload):
    """Add a number that is only in memory to one that a sandboxed command reads from the work tree."""

    class Options(Spec):
        hardest: int = 100

    runs_code = True
    wording = {"ask": "Add the offset to {number}. Reply as `sum: N`."}

    def instance(self, seed, repetition):
        note = harness.Article("offset", "What to add", f"offset {len(seed)}", "2025-01-01")
        return harness.Instance(
            {"ask": self.say("ask", number=repetition)},
            {"facts": {"sum": {"group": "sums", "value": str(repetition + len(seed))}}},
            files={"number.txt": str(repetition).encode()},
            knowledge=harness.Knowledge({note.address: note}),
            task=f"sum-{repetition}",
        )

    def play(self, cell):
        workspace = harness.Workspace(cell.instance.files)
        number = cell.recorded("number", {"path": "number.txt"}, lambda: self.read_number(cell, workspace))
        with cell.session("ask", workspace) as session:
            session.ask(cell.instance.prompts["ask"])
            if number > self.options.hardest:
                raise harness.Ended("gave_up", "the number is past the hardest")

    def read_number(self, cell, workspace):
        here = Path(__file__).parent
        with checkout(workspace.files) as tree:
            cell.sandbox.run(
                ["sh", "-c", 'test -d "$SHOWN" && cp number.txt copy.txt'],
                tree.root,
                seconds=60,
                readable={"/shown": here},
                writable={},
                environment={"SHOWN": cell.sandbox.seen("/shown", here)},
            )
            files, _left_out = tree.check_in()
        return int(files["copy.txt"])


class Adder:
    """A scripted model for `Sums`. It fails each request once, and asks for a wrong note before the right one."""

    def __init__(self, profile):
        self.name = profile.name
        self.failed = set()

    def complete(self, messages, tools):
        request = tuple(message.content for message in messages)
        if request not in self.failed:
            self.failed.add(request)
            raise harness.Fault("rate_limit", "not yet", retry_after=0)
        results = [message for message in messages if message.role == "tool"]
        if "open_note" in [each.name for each in tools] and len(results) < 2:
            arguments = json.dumps({"address": "offset" if results else "nowhere"})
            call = harness.Call(f"call-{len(results)}", "open_note", arguments)
            return self.reply(harness.Message("assistant", "", (call,)), "tool_calls")
        prompt = next(message.content for message in messages if message.content.startswith("Add"))
        texts = [prompt, *(result.content for result in results if not result.error)]
        total = sum(int(number) for number in re.findall(r"\d+", " ".join(texts)))
        return self.reply(harness.Message("assistant", f"sum: {total}"), "stop")

    def reply(self, message, stop):
        return harness.Reply(message, stop, harness.Usage(input=50, cached=10, output=5), self.name)

    def close(self):
        pass


def words(text, shortest=4):
    return {word for word in re.findall(r"[a-z]+", text.lower()) if len(word) >= shortest}


class SharedWords(harness.Retriever):
    class Options(Spec):
        shortest: int = 4

    def index(self, documents):
        held = {name: words(text, self.options.shortest) for name, text in documents.items()}
        return lambda query: {name: float(len(each & words(query))) for name, each in held.items()}


class WordShare(harness.Scorer):
    def score(self, state, questions, seconds):
        shares = {name: len(words(name) & words(state)) / (len(words(name)) + 1) for name in questions}
        return harness.Scoring(shares)


class PlainLoop(harness.Agent):
    def work(self, session):
        while (message := session.reply().message).calls:
            for call in message.calls:
                session.run_tool(call)
            for channel in session.cell.channels:
                channel.after_turn(message.calls)
        return message.content
