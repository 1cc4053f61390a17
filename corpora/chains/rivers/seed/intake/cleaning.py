SPIKE = 0.5
STEP, LONGEST_GAP = 15, 60


def without_spikes(readings):
    """Drop a reading that is far from both of its neighbours, on the same side: a branch under the sensor."""
    kept = readings[:1]
    for (_, before), (minute, level), (_, after) in zip(readings, readings[1:], readings[2:]):
        if not (level - max(before, after) > SPIKE or min(before, after) - level > SPIKE):
            kept.append((minute, level))
    return kept + readings[1:][-1:]


def filled(readings):
    """Bridge short gaps with a straight line."""
    result = readings[:1]
    for (start, low), (end, high) in zip(readings, readings[1:]):
        if end - start <= LONGEST_GAP:
            for minute in range(start + STEP, end, STEP):
                result.append((minute, round(low + (high - low) * (minute - start) / (end - start), 3)))
        result.append((end, high))
    return result
