from collections import namedtuple

from glass.bus.heater import set_heater
from glass.bus.vents import set_vent
from glass.climate.airing import openings
from glass.climate.heating import heater_on, target
from glass.climate.sensors import celsius, consensus

Crop = namedtuple("Crop", "name day night")
State = namedtuple("State", "heating north south", defaults=(False, 0, 0))


def step(port, state, crop, hour, probes, wind=(0, None)):
    """Send only what has changed, since relays wear out. Returns the new state."""
    reading, wanted = consensus(map(celsius, probes)), target(crop, hour)
    new = State(heater_on(reading, wanted, state.heating), **openings(reading, wanted, *wind))
    if new.heating != state.heating:
        set_heater(port, new.heating)
    for side in "north", "south":
        if getattr(new, side) != getattr(state, side):
            set_vent(port, side, getattr(new, side))
    return new
