"""Whatever a server returns with a reply and expects back goes back untouched."""

from dataclasses import replace

import pytest

import harness
import verifier
from harness.models import probe
from harness.session.messages import Call, Message
from tests.runner.rig import reference
from tests.support.servers import raw, says, serve, stream
from tests.support.wires import Invalid

ASK, NOTICE = Message("user", "Go"), Message("user", "A notice")
SIGNED = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
CALL = {"id": "a", "type": "function", "function": {"name": "read", "arguments": "{}"}}


def sent_back(client, answer):
    """The request that follows a reply."""
    message = client.reply(answer, [ASK]).message
    results = [Message("tool", "ok", call_id=call.id) for call in message.calls]
    client.reply(messages=[ASK, message, *(results or [ASK])])
    return message, client.sent.body


@pytest.mark.parametrize(
    "fields",
    [
        {"content": None, "tool_calls": [CALL | SIGNED, CALL | {"id": "b"}]},
        {"content": "Hi", **SIGNED},
        {"content": None, "reasoning_content": "", "tool_calls": [CALL]},
        {"content": "Hi", "not_invented_yet": [1, {"deep": True}]},
        {"content": [{"type": "thinking", "thinking": [{"text": "Hm"}]}, {"type": "text", "text": "Hi"}]},
    ],
    ids=[
        "a signed call",
        "a signed message",
        "empty reasoning",
        "an unknown field",
        "thinking among the text",
    ],
)
def test_chat(link, streamed, fields):
    fields = {"role": "assistant", **fields}
    answer = raw(200, {"choices": [{"message": fields, "finish_reason": "stop"}]})
    if streamed:
        deltas = [{name: value} for name, value in fields.items()] + [{"reasoning_content": None}]
        answer = stream(*({"choices": [{"delta": delta}]} for delta in deltas), "[DONE]")
    message, body = sent_back(link("openai", stream=streamed), answer)
    assert body["messages"][1] == fields
    assert message.content == ("Hi" if fields["content"] else "")


def test_anthropics_blocks_keep_their_order(link):
    blocks = [
        {"type": "text", "text": "First, "},
        {"type": "thinking", "thinking": "", "signature": "b25l"},
        {"type": "tool_use", "id": "a", "name": "read", "input": {"path": "x"}, "caller": {"type": "direct"}},
        {"type": "redacted_thinking", "data": "AQ=="},
        {"type": "text", "text": "then."},
        {"type": "tool_use", "id": "b", "name": "list", "input": {}},
    ]
    message, body = sent_back(link("anthropic"), raw(200, {"content": blocks, "stop_reason": "tool_use"}))
    assert body["messages"][1]["content"] == blocks
    assert message.content == "First, then." and "then." not in str(message.reasoning)


def test_responses_items_keep_their_order_ids_and_phase(link):
    def text(id, words, phase):
        content = [{"type": "output_text", "text": words, "annotations": []}]
        return {"type": "message", "id": id, "role": "assistant", "phase": phase, "content": content}

    items = [
        {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "AQ=="},
        text("msg_1", "Looking. ", "commentary"),
        {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "read", "arguments": "{}"},
        text("msg_2", "Done.", "final_answer"),
    ]
    message, body = sent_back(link("responses"), raw(200, {"output": items, "status": "completed"}))
    assert body["input"][1:-1] == items and message.content == "Looking. Done."
    assert (body["store"], body["include"]) == (False, ["reasoning.encrypted_content"])


def test_a_reply_that_was_cut_goes_back_as_it_was_logged(link):
    client = link("responses")
    message = client.reply(says("A long reply")).message
    client.reply(messages=[ASK, replace(message, content="A l[cut]"), ASK])
    assert client.sent.messages[1].content == "A l[cut]"


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("<think>\nanswer: wren\n</think>\n\nanswer: kestrel", "answer: kestrel"),
        ("It is in the note.</think>answer: kestrel", "answer: kestrel"),
        ("\n<think>\n\n</think>\n\nyes", "yes"),
        ("<think>answer: kestrel, or perhaps", ""),
        ("<thought>Hm</thought>no", "no"),
        ("[THINK]Hm[/THINK]no", "no"),
        ("Strip `</think>` first.", "Strip `</think>` first."),
        ("Tags like <think>this</think> hide text.", "Tags like <think>this</think> hide text."),
    ],
)
def test_inline_reasoning_is_logged_as_reasoning_and_goes_back(link, wire, streamed, written, answer):
    client = link(wire, stream=streamed)
    message, _ = sent_back(client, says(written))
    thought = "".join(block["text"] for block in message.reasoning if block.get("type") == "inline")
    assert (message.content, thought + answer) == (answer, written)
    assert client.sent.messages[1].content == written


def test_thinking_goes_back_only_while_all_before_it_is_unchanged(link):
    client, history = link("binding"), [NOTICE, ASK]

    def turn(tools=probe.TOOLS):
        reply = client.reply(says("", Call("", "read_file", "{}")), history, tools).message
        history.extend([reply, Message("tool", "ok", call_id=reply.calls[0].id)])
        return [bool(message.reasoning) for message in client.sent.messages if message.role == "assistant"]

    assert [turn(), turn(), turn()] == [[], [True], [True, True]]
    history[5] = replace(history[5], content="[shed]")
    assert [turn(), turn()] == [[True, True, False], [True, True, False, True]]
    assert turn(tools=()) == [False] * 5
    client.reply(messages=history, tools=probe.TOOLS)
    with pytest.raises(Invalid, match="different conversation"):
        client.server.format.read(client.sent.body | {"system": [{"type": "text", "text": "Changed"}]})


def test_the_ledger_sheds_on_a_server_that_binds_thinking_to_its_prefix(tmp_path):
    with serve(reference, "binding") as server:
        deposit = harness.run(
            "ledger", tmp_path / "d", model="anthropic/thinker", base_url=server.url, smoke=True, report=False
        )
    assert not server.refused and verifier.verify(deposit.root)["problems"] == []
    assert {attempt.state for attempt in deposit.launches.every()} == {"completed", "no_progress"}
    events = [event for attempt in deposit.launches.every() for event in deposit.events(attempt)]
    assert {event["channel"] for event in events if event["type"] == "edit"} == {
        "folding",
        "compaction",
        "truncation",
    }
    assert sum(bool(message.reasoning) for request in server.requests for message in request.messages) > 100
