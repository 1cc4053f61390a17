# Generated.
ZONES = {
    "DE": ("home", 490, 60),
    "AT": ("near", 790, 90),
    "FR": ("near", 840, 100),
    "NL": ("near", 810, 90),
    "ES": ("far", 1190, 140),
    "PT": ("near", 1240, 150),
    "NO": ("outside", 1890, 210),
    "CH": ("outside", 1690, 190),
}
