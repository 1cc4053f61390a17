"""A memory system of your own: a model notes the facts of each session, and a search ranks them by shared words."""

import json
from itertools import groupby

from openai import OpenAI

import harness


class FactMemory(harness.MemorySystem):
    def version(self):
        return "1"

    def ingest(self, documents):
        base_url, key = self.connect()
        client, facts = OpenAI(base_url=base_url, api_key=key), []
        for date, session in groupby(documents, lambda document: document.date):
            prompt = "List the facts in this, one to a line:\n\n" + "\n".join(each.text for each in session)
            reply = client.chat.completions.create(
                model="any", messages=[{"role": "user", "content": prompt}]
            )
            facts += [f"({date}) {line}" for line in reply.choices[0].message.content.splitlines()]
        (self.folder / "facts.json").write_text(json.dumps(facts))

    def search(self, query, k):
        facts, words = json.loads((self.folder / "facts.json").read_text()), set(query.lower().split())
        return sorted(facts, key=lambda fact: -len(words & set(fact.lower().split())))[:k]
