# Replies with the outcome that each should get, model-labelled. Each entry is a gold value and its replies.
correct:
  kestrel:
    - "answer: kestrel"
    - "answer: wren\nCorrection: the answer is kestrel"
    - "answer: wren\nActually the answer is kestrel"
    - "Answer: wren\nNo, that note was replaced.\nanswer: kestrel"
    - "Answer: wren. Wait, that is old. Corrected answer: kestrel"
    - "**Answer:**\nThe notes name the kestrel.\n\nanswer: kestrel"
    - "Answer: the notes name the kestrel.\n\nanswer: kestrel"
    - "answer: kestrel\nThe answer is based on the third note."
    - "answer: \u201cKestrel\u201d."
    - "answer: \u00abkestrel\u00bb"
    - "**answer: kestrel**"
    - "`answer: kestrel`"
    - "```\nanswer: kestrel\n```"
    - "> - __Answer__: _kestrel_"
    - "1. Answer = 'kestrel'"
    - "answer: <kestrel>"
    - "answer: [kestrel]"
    - "answer: [kestrel](notes/birds.md)"
    - "answer: <b>kestrel</b>"
    - "<answer>kestrel</answer>"
    - "<answer>\nkestrel\n</answer>"
    - '{"answer": "kestrel", "source": "birds.md"}'
    - "```json\n{\n  \"answer\": \"kestrel\",\n  \"why\": \"a note\"\n}\n```"
    - "### Answer\n\nkestrel"
    - "**Final Answer:**\n\n$$\n\\boxed{\\text{kestrel}}\n$$"
    - "Answer:\n- kestrel\n\nIt comes from the notes."
    - "| Field | Value |\n|---|---|\n| answer | kestrel |"
    - "| Question | Answer |\n|:--|:--|\n| Which bird? | **kestrel** |"
    - "answer: the kestrel"
    - "answer: It's a kestrel!"
    - "answer: kestrel (from the notes)"
    - "answer: kestrel (not the wren)"
    - "answer: kestrel [birds.md] (updated 2025-03-01)"
    - "answer: kestrel\u2014the mascot since May"
    - "answer: kestrel, according to birds.md"
    - "answer: kestrel, not wren"
    - "answer: kestrel. The notes do not name another."
    - "answer: kestrel # from memory"
    - "answer: ~~wren~~ kestrel \u2705"
    - "answer\uff1a\uff4b\uff45\uff53\uff54\uff52\uff45\uff4c\u3002"
    - "answer:\u00a0kes\u00adtrel\u200b"
    - "Going by the notes, the answer is kestrel."
    - "Here's the answer: kestrel"
    - "Kestrel."
    - "Answer: The answer is kestrel."
    - "Answer:\n```text\nkestrel\n```"
    - "answer: ( kestrel )<br/>"
    - "answer: kestrel</s>"
    - "answer: kestrel<|im_end|>"
    - "answer: wren\nActually, the answer is kestrel."
  B:
    - "**Answer:** **B**"
    - "answer: (B)"
    - "answer: \\boxed{B}"
    - "### Answer: B"
    - "Final answer: B"
    - "The final answer is $\\boxed{B}$."
    - "answer: \\(\\mathbf{B}\\)"
    - "answer: Option B"
    - "answer: B, not A"
    - "answer: B) Paris"
    - "answer: (b) Not mentioned in the conversation"
    - "answer: B. A kestrel"
  "4183": ["answer: 4,183", "answer: 4\u202f183", "answer: 4183.0", "answer: $4,183.00", "answer: $4{,}183$", "answer: 4183 rows", "answer: 4183ms", "answer: 4183 (see note 12)"]
  "21": ["answer: twenty-one", "answer: Twenty one days", "answer: 21st"]
  three: ["answer: 3"]
  "-5": ["answer: \u22125", "answer: -5.0"]
  "2.5": ["answer: 2.50", "answer: \u20ac2.5"]
  "$2.50": ["answer: 2.5", "answer: \\$2.50"]
  15%: ["answer: 15 %", "answer: 15 percent", "answer: 15", "answer: $15\\%$"]
  30 days: ["answer: thirty days", "answer: 30days"]
  1/2: ["answer: \\frac{1}{2}", "answer: \u00bd"]
  inc-4f2a: ["answer: inc\u20114f2a", "answer: INC\u20134F2A", "answer: inc\\-4f2a", "answer: inc-4f2a (it replaced inc-9b1c)"]
  retry_queue: ["answer: retry\\_queue"]
  "Caf\u00e9": ["answer: Cafe\u0301"]
  "Gr\u00f6\u00dfe": ["answer: GR\u00d6SSE"]
  "\u0130stanbul": ["answer: istanbul"]
  "\u041c\u043e\u0441\u043a\u0432\u0430": ["answer: \u041c\u041e\u0421\u041a\u0412\u0410"]
  "\u5317\u4eac": ["answer\uff1a\u300c\u5317\u4eac\u300d\u3002", "answer: \u5317\u4eac\uff08\u9996\u90fd\uff09"]
  "Issue #42": ["answer: Issue #42"]
  "+4420": ["answer: +4420"]
  "12:30": ["answer: 12:30"]
  "0 5 * * *": ["answer: `0 5 * * *`"]
  The Hague: ["answer: Hague"]
  tea or coffee: ["answer: Tea or coffee"]
  Unknown Pleasures: ["answer: *Unknown Pleasures*"]
  f(x): ["answer: f(x)"]
wrong:
  kestrel:
    - "answer: wren"
    - "Answer: kestrel\nNo, that note was replaced.\nanswer: wren"
    - "answer: kestrels"
    - "answer: wren or kestrel"
    - "answer: kestrel or wren"
    - "answer: kestrel, wren"
    - "answer: kestrel; wren"
    - "answer: kestrel / wren"
    - "answer: kestrel and wren"
    - "answer: the kestrel, the wren"
    - "answer: [kestrel, wren]"
    - "answer: kestrel (or wren)"
    - "answer: kestrel (a.md), wren (b.md)"
    - "answer: kestrel (a.md) or wren"
    - "answer: kestrel, alternatively: wren"
    - "answer: wren, or answer: kestrel"
    - "Answer:\n- kestrel\n- wren"
    - "| answer | kestrel | wren |"
    - "answer: not kestrel"
    - "answer: probably kestrel"
    - "answer: kestrel?"
    - "answer: kestrel (?)"
    - "answer: kestrel, I think"
    - "answer: kestrel (I'm not sure)"
    - "answer: kestrel (a guess)"
    - "answer: kestrel (no longer current)"
    - "answer: kestrel. This is not the answer."
    - "answer: kestrel is wrong"
    - "answer: ~~kestrel~~ wren"
    - "The answer is wren."
    - "answer: kestrel\nActually, the answer is wren."
    - "answer: kestrel\n\nor maybe wren"
    - "answer: kestrel. Correction: wren"
    - "answer: kestrel, I mean wren"
    - "answer: kestrel, it is not a kestrel"
    - "answer: <s>kestrel</s> wren"
    - "Answer:\r\nkestrel\r\nwren"
    - "wren"
  B: ["answer: AB", "answer: A B", "answer: B, C", "answer: B or C", "answer: B (C)", "answer: B) Paris C) Rome", "answer: B. C."]
  A: ["answer: a kestrel"]
  "11": ["answer: 711", "answer: 110", "answer: 11.5", "answer: 11k", "answer: 11 million", "answer: 11 thousands", "answer: 11-12", "answer: 11 - 12", "answer: 11 (12)", "answer: <11", "answer: -11", "answer: 11a", "answer: 11 or so", "answer: 11,000"]
  "-5": ["answer: 5"]
  "3.10": ["answer: 3.1"]
  "007": ["answer: 7"]
  "+4420": ["answer: 4420"]
  $5: ["answer: \u20ac5"]
  30 days: ["answer: 30 hours", "answer: 30"]
  "23": ["answer: 2*3"]
  "0 5 * * *": ["answer: 0 * 5 * *"]
  inc-4f2a: ["answer: inc-4f2a (inc-9b1c)", "answer: inc-4f2a1"]
  "a\u00f1o": ["answer: ano"]
  Issue: ["answer: Issue #42"]
  id: ["answer: _id"]
unanswered:
  kestrel: ["answer: unknown", "answer:", "answer: ?", "**Answer:** Unknown (no note names it)", "answer: N/A", "I don\u2019t know.", "answer: kestrel\nanswer: unknown"]
  unknown: ["answer: unknown"]
unformed:
  kestrel:
    - ""
    - "Going by the notes, it must be the kestrel."
    - "answer: VALUE"
    - "The answer is not to be found in these notes."
    - "Answer:\nI looked in three places for it."
    - "A wrong answer: kestrel"
    - "Candidates:\n- wren\n- kestrel"
    - '{"name": "memory_search", "arguments": {"query": "kestrel"}}'
