# A generated project whose flat document is about 259 KB: sixteen read windows.
seed: back-office
services: 240
rules: 16
notes: 24
