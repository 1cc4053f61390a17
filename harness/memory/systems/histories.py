"""A workload's knowledge as the documents that a memory system takes in."""

from harness.canonical import digest
from harness.memory.systems.system import Document
from harness.session.knowledge import Knowledge


def documents(knowledge: Knowledge) -> list[Document]:
    """Each article is a session of its own. Journal entries with the same subjects share one."""
    articles = knowledge.articles.values()
    return [Document(each.address, each.text, each.updated, each.address) for each in articles] + [
        Document(each.name, each.body, each.logged, " ".join(each.subjects)) for each in knowledge.journal
    ]


def history_digest(knowledge: Knowledge) -> str:
    return knowledge.derived(
        "history digest", lambda: digest([[*vars(each).values()] for each in documents(knowledge)])
    )
