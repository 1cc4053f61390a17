# Every part of a case's success, from its events and its gold. `verify` recomputes them all.
right_action: {match: action, where: &reply {type: message, origin: model, aside: null}, range: [0, 1], label: Right action}
atoms: {match: atoms, where: *reply, label: Atoms stated}
atoms_missing: {match: atoms, outcome: unanswered, where: *reply, label: Atoms left out}
atoms_wrong: {match: atoms, outcome: wrong, where: *reply, label: Atoms wrong}
guessed: {match: blanks, outcome: wrong, where: *reply, label: Values given where none was due}
stale: {match: atoms, against: stale, where: *reply, label: Corrected values used}
leaked: {find: withheld, where: &shown {type: evidence, stage: {in: [rendered, quoted]}}, label: Withheld turns rendered}

# The last event answers nothing, so this counts the facts of the group.
required: {match: evidence, outcome: unanswered, where: {type: end}, label: Evidence required}
formed: {find: evidence, where: {type: evidence, stage: formed}, label: Evidence formed}
candidates: {find: evidence, where: {type: evidence, stage: candidates}, label: Evidence among candidates}
ranked: {find: evidence, where: {type: evidence, stage: ranked}, label: Evidence ranked}
rendered: {find: evidence, where: *shown, label: Evidence rendered}
rendered_recall: {ratio: [rendered, required], range: [0, 1], label: Rendered recall}

success:
  label: Success
  all:
    right_action: 1
    rendered_recall: {in: [1, null]}
    atoms_missing: &none {not: {at_least: 1}}
    atoms_wrong: *none
    guessed: *none
    stale: *none
    leaked: *none

searches: {count: {type: memory, action: recall}, label: Searches}
context_tokens: {sum: context_tokens, where: {type: memory}, label: Context tokens}
tokens: {sum: tokens, where: {type: {in: [usage, reuse]}}, label: Tokens attributed}
tokens_charged: {sum: tokens, where: {type: usage}, label: Tokens charged}
