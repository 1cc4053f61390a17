# A generated project whose flat document is about 52 KB.
seed: back-office
services: 39
rules: 16
notes: 24
