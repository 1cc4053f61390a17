"""A complete channel: it pins some notes at the start, and lets the worker ask for any other."""

from harness import Channel, Spec, ToolError, tool


class Pinned(Channel):
    class Options(Spec):
        most: int = 5  # An arm sets this as {kind: "pinned:Pinned", most: 3}.

    options: Options
    may = ()  # It does nothing that a built-in channel would not, such as "write_files".

    # All that the worker can read goes here or in a tool's description, so that the lock binds it.
    wording = {
        "opening": "<pinned>\n{lines}\n</pinned>",
        "line": "{address}: {capsule}",
        "missing": "There is no note at {address}.",
    }

    def opening(self) -> str:
        articles = self.session.cell.knowledge.articles.values()
        newest = sorted(articles, key=lambda article: article.updated)[::-1][: self.options.most]
        for article in newest:
            self.emit("surfacing", address=article.address)  # Measures can count any event.
        lines = [self.say("line", address=each.address, capsule=each.capsule) for each in newest]
        return self.say("opening", lines="\n".join(lines))

    @tool("Read one of the project's notes in full.", address="The note's address")
    def open_note(self, address: str) -> str:
        article = self.session.cell.knowledge.articles.get(address)
        if article is None:
            raise ToolError(self.say("missing", address=address))
        self.emit("memory", action="read", address=address)
        return article.body
