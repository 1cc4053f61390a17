"""The measures that the reference offers as recipes can be written into a protocol, and count what they say."""

import re

import yaml

import harness
from tests.support.reader import ROOT

RECIPES = re.findall(
    r"^\| ([^|]+) \| `(\{.*\})` \|$", (ROOT / "docs/reference/measures.md").read_text(), re.M
)
OF_OTHER_WORKLOADS = ("answer", "of: judge", "reward", "share]", "summary", "edit", "settings.toml", "usd")


def test_each_recipe_is_accepted_and_those_that_suit_the_template_count_something(cli, tmp_path):
    cli("init", "mine")
    protocol = yaml.safe_load((tmp_path / "mine.yaml").read_text())
    named = {"Notes that it was shown unasked": "offered", "Those that it then opened": "opened"}
    recipes = {
        named.get(what, f"recipe_{n}"): text for n, (what, text) in enumerate(RECIPES) if "of: " not in text
    }
    protocol["measures"] |= {name: yaml.safe_load(text) for name, text in recipes.items()}
    protocol |= {"repetitions": 2, "claims": {}, "families": {}}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(protocol))

    harness.freeze("mine.yaml")
    cells = harness.load(harness.run("mine.yaml", "deposit", no_report=True)).cells
    suited = [name for name, text in recipes.items() if not any(word in text for word in OF_OTHER_WORKLOADS)]
    assert len(suited) >= 10 and [name for name in suited if not cells[name].max() > 0] == []
