"""Two tasks over the generated project: fill in a service's settings, or answer one question about them."""

from collections.abc import Mapping, Sequence
from string import Template
from typing import Annotated, Literal

from pydantic import Field, field_validator

from harness.canonical import Json, digest, readable
from harness.draws import Draws, in_turn
from harness.protocol.base import Spec, added, blanks
from harness.session.cell import Cell
from harness.session.endings import Ended
from harness.session.interfaces import Instance, Workload
from harness.session.knowledge import Knowledge, articles_in, as_files
from harness.session.tools import Toolbox
from harness.session.workspace import Workspace
from harness.workloads.decisions.corpus import CorpusSpec, Subject, Variant, compiled, generate
from harness.workloads.decisions.repository import asset, platform_table, repository
from harness.workloads.files import FileOptions, Files

RULES_PER_TASK = 2

TICKET = """\
Ticket $ticket: move $service onto the job platform.

Start with README.md, then fill in the empty settings in $file. From this release the service will also \
$first, and it will $second.

Use the values that the team has agreed. If you cannot establish one, leave it empty and say so."""


class ProjectOptions(Spec):
    corpus: CorpusSpec
    knowledge: Variant = "full"
    """What the channels draw on. The task and its gold stay the same."""
    addressed: bool = True
    """If false, articles are filed under serial numbers, so that no path leads to one."""
    targets: Annotated[int, Field(ge=1)] | None = None
    """Draw tasks only from this many services, so that arms with corpora of different sizes share them."""


class Project(Workload):
    options: ProjectOptions
    seeds_knowledge = True

    def corpus(self) -> Mapping[str, bytes]:
        tree = readable({path: data.decode() for path, data in self._repository.items()})
        return as_files(self._knowledge, self._store_folder) | {f"{self._folder}/repository.json": tree}

    def store(self) -> str:
        return articles_in(self._store_folder)

    @property
    def _folder(self) -> str:
        return f"project-{digest(self.options.corpus.model_dump())[:8]}"

    @property
    def _store_folder(self) -> str:
        return f"{self._folder}/{self.options.knowledge}{'' if self.options.addressed else '-unaddressed'}"

    @property
    def _knowledge(self) -> Knowledge:
        return compiled(self.options.corpus, self.options.knowledge, self.options.addressed)

    @property
    def _repository(self) -> dict[str, bytes]:
        return repository(self.options.corpus)

    @property
    def _targets(self) -> list[Subject]:
        return generate(self.options.corpus).services[: self.options.targets]


class Decisions(Project):
    """The worker edits one asset. Five of its settings belong to the service, and two to declared rules."""

    class Options(ProjectOptions, FileOptions):
        prompt: Annotated[str, blanks("ticket", "service", "file", "first", "second", needs=("file",))] = (
            TICKET
        )
        rule_keys: Literal["in_file", "unnamed"] = added("in_file")
        """Whether the asset has a blank for each rule that applies, or the worker must notice that it does."""

        @field_validator("corpus")
        @classmethod
        def _enough_rules(cls, corpus: CorpusSpec) -> CorpusSpec:
            if corpus.rules < RULES_PER_TASK:
                raise ValueError(f"each task needs {RULES_PER_TASK} rules, so rules must be at least that")
            return corpus

    options: Options
    wording = {"reminder": "{file} has not changed. Please carry on, or say what is in the way."}

    def toolboxes(self) -> list[Toolbox]:
        return [Files(self.options)]

    @property
    def _repository(self) -> dict[str, bytes]:
        return repository(self.options.corpus, further_settings=self.options.rule_keys == "unnamed")

    def _rule_facts(self, chosen: Sequence[int]) -> Json:
        rules = generate(self.options.corpus).rules
        if self.options.rule_keys == "in_file":
            return {key: fact for index in chosen for key, fact in _facts("rules", rules[index]).items()}
        in_prompt = Template(self.options.prompt).get_identifiers()
        facts: Json = {}
        for blank, index in zip(("first", "second"), chosen, strict=True):
            # Where the prompt leaves the work out, only the key can tell the worker that the rule applies.
            facts |= _facts("rules", rules[index], unasked=blank in in_prompt)
        for index, rule in enumerate(rules):
            if index not in chosen:
                facts |= _facts("other_rules", rule, unasked=True)
        return facts

    def instance(self, seed: str, repetition: int) -> Instance:
        corpus, draws = generate(self.options.corpus), Draws(seed, "task", repetition)
        service = in_turn(self._targets, seed, repetition)
        address, file = service.article.address, asset(service.article.address)
        chosen = draws.shuffled(range(len(corpus.rules)))[:RULES_PER_TASK]
        facts = _facts("decisions", service) | self._rule_facts(chosen)
        first, second = (corpus.topics[index].work for index in chosen)
        ticket = f"OPS-{1000 + draws.below(9000)}"
        prompt = Template(self.options.prompt).substitute(
            ticket=ticket, service=address, file=file, first=first, second=second
        )
        files, asked = self._repository, [key for key, fact in facts.items() if not fact.get("unasked")]
        return Instance(
            prompts={"task": prompt},
            gold={"facts": facts, "vars": {"address": address, "file": file}},
            files=files | {file: files[file] + platform_table(asked)},
            knowledge=self._knowledge,
            task=address,
        )

    def play(self, cell: Cell) -> None:
        workspace, file = Workspace(cell.instance.files), asset(cell.instance.task)

        def untouched() -> bool:
            return workspace.files.get(file) == cell.instance.files[file]

        def owed(answer: str) -> str | None:
            return self.say("reminder", file=file) if untouched() and not answer.strip() else None

        with cell.session("task", workspace, Files(self.options, workspace).tools()) as session:
            session.ask(cell.instance.prompts["task"], owed)
        if untouched():
            raise Ended("gave_up", f"{file} was left as it was")


class Lookup(Project):
    """One short question and no tools, for small models. The same setting of every other service is a rival."""

    class Options(ProjectOptions):
        prompt: Annotated[str, blanks("key", "service", needs=("key", "service"))] = (
            "What is the $key of $service? Give only the value."
        )
        neighbours: bool = added(False)
        """Add the service's other settings to the gold. A reply that states them is reciting the note."""

    options: Options

    def instance(self, seed: str, repetition: int) -> Instance:
        questions = [(service, key) for service in self._targets for key in service.settings]
        service, key = in_turn(questions, seed, repetition)
        address = service.article.address
        rivals = {
            f"{other.article.address} {name}": {"group": "rivals", "value": value}
            for other in generate(self.options.corpus).services
            for name, value in other.settings.items()
            if other is not service and name == key
        }
        neighbours = {
            name: fact
            for name, fact in _facts("neighbours", service).items()
            if self.options.neighbours and name != key
        }
        facts = {key: _facts("decisions", service)[key], **rivals, **neighbours}
        return Instance(
            prompts={"question": Template(self.options.prompt).substitute(key=key, service=address)},
            gold={"facts": facts, "vars": {"address": address}},
            files=self._repository,
            knowledge=self._knowledge,
            task=address,
        )

    def play(self, cell: Cell) -> None:
        with cell.session("question", Workspace(cell.instance.files)) as session:
            session.ask(cell.instance.prompts["question"])


def _facts(group: str, subject: Subject, **fields: bool) -> Json:
    return {
        key: {"group": group, "value": value, "scope": subject.article.address, **fields}
        for key, value in subject.settings.items()
    }
