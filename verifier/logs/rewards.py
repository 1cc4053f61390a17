"""Check 11, "Rewards": each reward repeats what a task's tests returned, and no session goes without one."""

from verifier.logs.events import Breaches, CellLog
from verifier.values import Object, nearly_equal


def rewards(log: CellLog) -> Breaches:
    sessions, stages, weights = [], [], 0.0
    for number, event in log.of("session", "reward"):
        if event["type"] == "session":
            sessions.append(event["session"])
        else:
            tests = log.events[number - 2]
            stages.append(event["stage"])
            if (tests["type"], tests.get("kind")) != ("recorded", "tests") or not _repeats(event, tests):
                yield number, "is not the reward that the tests before it returned"
            else:
                weights += tests["request"]["weight"]
    if weights > 1 and not nearly_equal(weights, 1):
        yield len(log.events), "the weights of its rewards come to more than 1"
    if log.arm.workload["kind"] == "tasks" and stages != sessions:
        yield len(log.events), "does not have one reward for each session"


def _repeats(reward: Object, tests: Object) -> bool:
    request, returned = tests["request"], tests["result"]["rewards"]
    if reward["stage"] != request["stage"] or request["weight"] < 0:
        return False
    stated = reward.get("others", {}) | {request["key"]: reward["value"]}
    return bool(stated == returned) and nearly_equal(reward["share"], reward["value"] * request["weight"])
