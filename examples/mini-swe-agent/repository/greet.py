def greet(name):
    return f"Hi {name}"
