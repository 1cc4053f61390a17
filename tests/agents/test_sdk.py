"""An agent that is written with OpenAI's SDK, and says what form its replies must take."""

import sysconfig

import pytest

from tests.support.agents import call, logged, script, served
from tests.support.servers import says

AGENT = """
import pathlib, sys
import openai, pydantic

class Plan(pydantic.BaseModel):
    why: str
    act: str

chat, history = openai.OpenAI().chat.completions, [{"role": "user", "content": sys.stdin.read()}]
tool = {"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}
chunks = chat.create(model="any", messages=history, tools=[tool], tool_choice="required", stream=True)
calls = [call for chunk in chunks for call in chunk.choices[0].delta.tool_calls or ()]
plan = chat.parse(model="any", messages=[{"role": "user", "content": "Plan."}], response_format=Plan)
pathlib.Path("plan").write_text(f"{calls[0].function.name} {plan.choices[0].message.parsed.act}")
"""


@pytest.fixture
def agent(request):
    if request.node.callspec.params["walls"] == "bubblewrap":
        pytest.skip("the SDK is in the harness's environment, which the sandbox hides")
    environment = {"PYTHONPATH": sysconfig.get_path("purelib")}
    command = ["python3", "$home/agent.py"]
    return {"kind": "command", "command": command, "files": {"agent.py": AGENT}, "environment": environment}


def test_settings_reach_the_model_are_logged_and_replay(tmp_path, agent):
    moves = script(*[[call("look")], says('{"why": "so", "act": "rest"}')] * 20)
    deposit, requests = served(tmp_path, agent, moves, limits={"turns": 2})
    assert requests[0].body["tool_choice"] == "required" and "response_format" not in requests[0].body
    assert list(requests[1].body["response_format"]["json_schema"]["schema"]["properties"]) == ["why", "act"]
    settings = [list(each["settings"]) for each in logged(deposit, "request")]
    assert settings[:2] == [["tool_choice"], ["response_format"]]
    assert [file["content"] for file in logged(deposit, "file")] == ["look rest"]
