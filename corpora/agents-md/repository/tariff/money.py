def percent_of(cents, percent):
    """Half a cent rounds up."""
    return (cents * percent + 50) // 100
