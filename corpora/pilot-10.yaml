# 10 services with three settings each and no prose, for a small model's window.
seed: pilot
services: 10
decisions: 3
rules: 0
notes: 0
background: 0
