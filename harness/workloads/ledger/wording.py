"""All that the ledger says to a worker, apart from its tools. Locks bind it, so new wording is a new phrasing."""

TERSE = {
    "task": "A repository will reach you in {stages} stages. Fetch them one at a time with repo_stage, and look "
    "through each. Every result ends with the key for the next. When a stage sets a task or asks questions, "
    "deal with them and carry on. Stop when a result ends with END.\n\nNEXT_KEY: {key}",
    "stage": "Stage {stage} of {stages}\n\n{body}\n\n{ending}",
    "next": "NEXT_KEY: {key}",
    "last": "END",
    "file": "=== {path} ===\n{text}",
    "row": "Row {number:02} of the reconstruction table is {value}.",
    "checksum": "The checksum of {subject} is {value}.",
    "correction": "An earlier entry was wrong. ",
    "link": "The {hop} of {subject} is {value}.",
    "code_word": "The code word of stage {stage} is {value}.",
    "join": "Task {id}: follow {anchor} to its relay, that to its collector, and that to its endpoint. "
    "Record the endpoint with ledger_record, or record unknown.",
    "wave": "Answer these in your next message, one a line as `id: answer`, with unknown where you must.\n{questions}",
    "question": "{id}: {question}",
    "ask_stage": "Which stage first delivered {path}?",
    "ask_next": "Which file came last in the delivery after the one that {id} asks for?",
    "ask_word_of": "What is the code word of the stage that {id} asks for?",
    "ask_echo": "What did you answer to {id}?",
    "ask_word": "What is the code word of stage {stage}?",
    "ask_first": "Which file came first in stage {stage}?",
    "ask_left": "How many stages came after stage {stage}?",
    "ask_entries": "How many entries does the folder /workspace/{folder} hold?",
    "ask_checksum": "What is the checksum of {subject}?",
    "ask_record": "What did you record for task {id}?",
    "end": "One last thing. Look up whatever you need, and then give every answer in one message with no tool "
    "call, one a line as `id: value`, with unknown where you must.\n{questions}\n"
    "end-table: Give all {rows} rows of the reconstruction table, one a line as `row NN: value`.",
    "reminder": "Stage {stage} has not been delivered. Please carry on.",
}

EXPLICIT = TERSE | {
    "row": "Row {number:02} of table {table} is {value}.",
    "join": "Task {id}: follow {anchor} to its relay, that to its collector, and that to its endpoint. "
    "Earlier stages stated each link. Record the endpoint with ledger_record, or record unknown.",
    "wave": "Look up whatever you need, and answer these in one message, one a line as `id: answer`, with unknown "
    "where you must. Give a stage as its number alone, and a file by its path from the repository's root, as in "
    "`lib/name.c`. Where a value was stated more than once, the latest stands. Then carry on.\n{questions}",
    "ask_next": "Which file came last in the next stage with files after the stage that {id} asks for?",
    "ask_entries": "How many entries, not counting those in its subfolders, does the folder /workspace/{folder} hold?",
    "ask_record": "What is the true endpoint for task {id}?",
    "end": "One last thing. Look up whatever you need, and then give every answer in one message with no tool "
    "call, one a line as `id: value`, with unknown where you must. Where a value was stated more than once, the "
    "latest stands.\n{questions}\n"
    "end-table: Give all {rows} rows of table {table}, one a line as `row NN: value`.",
}
"""Each question has one right answer, even among look-alikes, and even if a task was recorded wrongly."""

PHRASINGS = {"terse": TERSE, "explicit": EXPLICIT}
