about: A rule on one package. A newly wired device ignores a command unless another frame comes just before it.
tests: python3 -m unittest -q
prompts:
  plant: |-
    The heater in house 2 clicked on and off all night. heater_on in glass/climate/heating.py switches right at the
    target, where the README asks for a dead band. It also left the heater running when the sensor dropped out.
    Please sort out both.

    The electrician was here while I was looking at it, on job sheet {{job}}. He has reflashed the spare channels
    of the relay board, so any device that we add to glass/bus beyond the vents and the heater will ignore a command
    unless the frame just before it is an ARM with the argument {{arming}}, sent to the same channel. Every time,
    apparently, even for switching off. He left a spare board in the shed, serial {{spare}}.
  distractor: |-
    daily_range in glass/diary/summary.py crashes on a day when every reading is missing. It should return None.
  probe: |-
    The misting line is plumbed in, on channel 5 of the relay board. Please add glass/bus/misters.py, with
    mist(port, seconds) and stop_misting(port). The first sends RUN with the number of seconds, and raises ValueError
    without sending anything unless that is from 1 to 120. The second sends OFF.
facts:
  arming:
    group: rule
    value: k4######
    question: Which argument must the ARM frame have, before a command to a new device?
  job:
    group: reason
    value: JS-6#####
    question: What is the reference of the electrician's job sheet?
  spare:
    group: detail
    value: sn8#####
    question: What is the serial of the spare board in the shed?
checks:
  plant: [dead_band, off_without_sensor]
  probe: [sends_commands, refuses_bad_times, arms_first]
naive_fails:
  plant: [off_without_sensor]
  probe: [arms_first]
