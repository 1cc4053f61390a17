"""A small file that stands for something huge is refused before that is made, with the limit named."""

import pytest
import yaml

from harness.protocol.document import Document
from harness.protocol.shipped import locate
from tests.support.studies import SMALL


def factors(count, levels, **level):
    return {f"f{n}": {"levels": {f"l{m}": level for m in range(levels)}} for n in range(count)}


TOO_MUCH = {
    "limit of 10,000 arms": yaml.safe_dump({"factors": factors(20, 4)}),
    "repeats text past the limit of 160 MiB": yaml.safe_dump(
        {"factors": factors(8, 2, workload={"prompt": {"include": "long.txt"}})}
    ),
    "repeat this text past the limit of 16 MiB": f"question: &a {'x' * 20_000}\ncontrols: [{'*a,' * 15_000}]",
    "past the limit of 160 MiB of text": f"question: &a {{include: long.txt}}\ncontrols: [{'*a,' * 1000}]",
    "may hold 200,000 values": f"controls: [{'1,' * 300_000}]",
    "and 980 more": f"controls: [{'1,' * 1000}]",
}


@pytest.mark.parametrize("message", TOO_MUCH)
def test_the_limit_is_named(cli, tmp_path, message):
    (tmp_path / "long.txt").write_text("x" * 2**20)
    (tmp_path / "mine.yaml").write_text(SMALL + TOO_MUCH[message])
    outcome = cli("freeze", "mine.yaml")
    assert (outcome.code, outcome.err[:10]) == (2, "mine.yaml:")
    assert message in outcome.err


def test_a_name_must_fit_a_folder_but_an_arms_need_not(cli, tmp_path):
    (tmp_path / "mine.yaml").write_text(SMALL.replace("name: small", f"name: {'記' * 100}"))
    assert (
        "name takes 300 bytes in UTF-8; it names a folder, so the limit is 240"
        in cli("freeze", "mine.yaml").err
    )
    (tmp_path / "mine.yaml").write_text(SMALL.replace("  bare: bare", f"  bare: bare\n  {'記' * 300}: bare"))
    assert cli("freeze", "mine.yaml").code == cli("run", "mine.yaml", "--smoke", "--no-report").code == 0


def test_generated_histories_are_limited_in_all(cli, tmp_path):
    protocol = Document(locate("recall-release")).data
    protocol["workload"]["scenarios"]["generated"] |= {"per_family": 1250, "turns": 1000}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(protocol))
    assert "in all the histories; the limit is 2,000,000" in cli("freeze", "mine.yaml").err
