from texts.sending import send_text


def tell_ready(gateway, prescription):
    animal = prescription.animal
    text = f"{animal.name}'s {prescription.drug.name} is ready to collect from the vet."
    return send_text(gateway, animal.owner, text)
