from collections import namedtuple

Station = namedtuple("Station", "id name watch flood")


def state(station, level):
    if level >= station.flood:
        return "flood"
    return "watch" if level >= station.watch else "normal"


def read_stations(text):
    stations = []
    for line in filter(None, text.splitlines()):
        id, name, watch, flood = line.split(",")
        if float(watch) >= float(flood):
            raise ValueError(f"{name} would flood before it is watched")
        stations.append(Station(id, name, float(watch), float(flood)))
    return stations
