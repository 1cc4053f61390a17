# A small store: one service, sixteen rules and sixteen meeting notes.
seed: small-store
services: 1
rules: 16
notes: 16
