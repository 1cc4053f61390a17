from datetime import timedelta

from texts.sending import send_text


def remind(gateway, diary, today):
    """Text tomorrow's owners. Returns the appointments for which reception must ring."""
    to_ring = []
    for each in diary.on(today + timedelta(days=1)):
        text = f"{each.animal.name} is due at the vet tomorrow at {each.start // 60}:{each.start % 60:02}."
        try:
            sent = send_text(gateway, each.animal.owner, text)
        except ValueError:
            sent = False
        if not sent:
            to_ring.append(each)
    return to_ring
