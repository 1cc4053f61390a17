DAY_STARTS, DAY_ENDS = 6, 20


def target(crop, hour):
    return crop.day if DAY_STARTS <= hour < DAY_ENDS else crop.night


def heater_on(reading, wanted, was_on):
    """Whether the heater should now be running."""
    if reading is None:
        return was_on
    return reading < wanted
