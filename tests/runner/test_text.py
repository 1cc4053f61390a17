"""A user's text stays text, and a key in an address stays secret."""

import random
from urllib.parse import quote

import pytest
from markdown_it import MarkdownIt

from tests.runner.rig import LOOKUP, ONE_ARM, contents, script
from tests.support.servers import error, says, serve

PIECES = [
    *(
        "<script>alert(1)</script>",
        "\x1b[2J",
        "\x9b",
        "\u202e",
        "`",
        "``",
        "*a*",
        "_a_",
        "a_b",
        "[a](http://b)",
        "![a](b)",
    ),
    *(
        "\n\n## Lock\n",
        "\n---\n",
        "# ",
        "> ",
        "- ",
        "1. ",
        "&amp;",
        "&#27;",
        "~~a~~",
        "|",
        "\\",
        "    ",
        "<http://a>",
    ),
]
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def saying(text):
    """A study with this text wherever a user may write."""
    return LOOKUP | {
        "title": text,
        "question": text,
        "repetitions": 1,
        "arms": {f"a{text}": "push"},
        "measures": {"tokens": {"sum": "tokens", "where": {"type": "usage"}, "label": text}},
        "claims": {"cost": {"measure": "tokens", "arm": f"a{text}", "statement": text}},
        "families": {},
        "prior_runs": [{"cells": 1, "note": text}],
    }


def test_a_registration_has_the_same_markup_whatever_the_user_wrote(rehearsal):
    def rendered(text):
        markdown = rehearsal.freeze(**saying(text)).protocol.with_suffix(".registration.md").read_text()
        assert markdown.replace("\n", "").isprintable()
        blocks = MARKDOWN.parse(markdown)
        tokens = [token for block in blocks for token in (block, *(block.children or ()))]
        return [token.type for token in tokens if token.type != "text"], blocks[1].children[0].content

    draws, (plain, _) = random.Random(0), rendered("plain")
    for text in [
        *(f"{piece}x" for piece in PIECES),
        *("".join(draws.sample(PIECES, 5)) + "x" for _ in range(10)),
    ]:
        markup, title = rendered(text)
        assert markup == plain, text
        if text.isprintable():
            assert title == "Registration: " + " ".join(text.split())


def test_no_command_passes_an_escape_to_the_terminal(rehearsal, cli):
    text = "\x1b]0;title\x07\x9b2J\r[bold]x"
    protocol, out = rehearsal.freeze(**saying(text)).protocol, rehearsal.out
    outcomes = [
        cli("plan", protocol),
        cli("freeze", protocol),
        cli("run", protocol, "--out", out, "--no-report"),
    ]
    outcomes += [cli("status", out), cli("show", out, *rehearsal.deposit.cells), cli("require", out, text)]
    outcomes += [cli("export", out, "--format", "markdown")]
    protocol.write_text(protocol.read_text().replace("bold", "red", 1))
    outcomes += [cli("freeze", protocol), cli("amend", protocol, "--out", out, "--reason", text)]
    assert [outcome.code for outcome in outcomes] == [0, 0, 0, 0, 0, 2, 0, 1, 0]
    assert all((outcome.out + outcome.err).replace("\n", "").isprintable() for outcome in outcomes)
    assert r"\x1b]0;title\x07\x9b2J\r[bold]x" in outcomes[0].out


@pytest.mark.parametrize("path", ["/{}/v1", "/v1/key={}", "/bot1:{}/v1"])
@pytest.mark.parametrize("key", ["hunter2", "Zk9+a81c0de77f3b2e4d5a6b7c8d"])
def test_a_key_in_the_base_urls_path_is_never_printed_or_stored(chat, cli, path, key):
    path = path.format(key)
    echoes = [
        error("openai", status, f"Cannot POST {path}/chat, or {quote(path, safe='')}")
        for status in (400, 404)
    ]
    with serve(script(*echoes, says(f"You came by {path}" if len(key) > 20 else "Done."))) as server:
        server.format.path = f"{path}/chat/completions"
        server.url = server.url.removesuffix("/v1") + path
        chat.freeze(**ONE_ARM | LOOKUP)
        stopped, finished = cli(*chat.command(server)), cli(*chat.command(server))
    assert (stopped.code, finished.code) == (1, 0) and "Cannot POST" in stopped.err and "[key]" in stopped.err
    everything = str([stopped, finished, contents(chat.out)])
    assert key not in everything and quote(key, safe="") not in everything


def test_a_key_in_a_query_or_in_an_authoritys_address_is_not_printed(chat, cli):
    with serve(script()) as server:
        chat.freeze(**ONE_ARM | LOOKUP)
        refused = cli("run", chat.protocol, "--base-url", f"{server.url}?key=hunter2hunter2")
        unstamped = cli("freeze", chat.protocol, "--timestamp", f"{server.url}/hunter2hunter2")
    assert (refused.code, unstamped.code) == (2, 1) and "hunter2" not in refused.err + unstamped.err
