from alerts.forecast import hours_to_flood
from alerts.stations import state
from bulletin.charts import sparkline


def line(station, readings):
    if not readings:
        return f"{station.name}: no readings"
    levels = [level for _, level in readings]
    text = f"{station.name}: {levels[-1]:.2f} m, {state(station, levels[-1])} {sparkline(levels)}"
    hours = hours_to_flood(station, readings)
    return f"{text} (may flood in {hours:.0f} h)" if hours and hours < 24 else text


def morning(stations, readings):
    return "\n".join(line(station, readings.get(station.id, [])) for station in stations)
