# One service and two rules: a flat document of about 0.7 KB, with no rivals.
seed: back-office
services: 1
rules: 2
notes: 0
background: 1
