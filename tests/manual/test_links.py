"""Every link in the manual, and every mention of one of its pages in the code, leads somewhere."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("studies/*/README.md")]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    """As GitHub makes them from headings, numbering any that repeat."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def links(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)(?!`)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_has_its_page_and_heading():
    broken = [
        f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_pages_that_code_and_protocols_name_exist():
    files = [
        path for folder in ("harness", "verifier", "benchmarks") for path in (ROOT / folder).rglob("*.py")
    ]
    missing = [
        f"{path.relative_to(ROOT)}: {page}"
        for path in [*files, *ROOT.glob("protocols/*.yaml")]
        for page in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))
        if not (ROOT / page).exists()
    ]
    assert missing == []


def test_the_index_lists_every_page():
    listed = {target for target, _ in links(ROOT / "docs/README.md")}
    assert set(ROOT.glob("docs/**/*.md")) - listed == {ROOT / "docs/README.md"}
