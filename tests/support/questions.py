"""A small protocol on the `questions` workload."""

from tests.support.studies import write_protocol


def questions_protocol(folder, options, **fields):
    workload = {"kind": "questions", "knowledge": {"fines.md": "Fines are capped at 1450 pence."}}
    usual = {
        "repetitions": 1,
        "workload": workload | options,
        "arms": {"bare": "bare", "flat": [{"kind": "flat_file", "delivery": "inline"}]},
        "measures": {"correct": {"match": "answer", "where": {"type": "message", "origin": "model"}}},
        "claims": {},
    }
    return write_protocol(folder, **usual | fields)
