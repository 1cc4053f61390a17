"""`rules.answers: careful`. Each module is a section of docs/format/grading.md, and they are best read in this order:

folding, plain, keys, statements (with tables and files), outcomes, giving, endings.

Every step takes time in proportion to its text, which a worker wrote and may be of any length and shape.
"""
