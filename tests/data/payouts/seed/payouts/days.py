from datetime import timedelta


def next_working_day(day):
    day += timedelta(days=1)
    return day + timedelta(days=1) if day.weekday() == 5 else day
