# The measures of every study on the decisions workload.
decisions:
  label: Decisions right, of 5
  match: decisions
  where: &asset {type: file, path: {gold: file}}
  range: [0, 5]
rule_facts:
  label: Rule facts right, of 2
  match: rules
  where: *asset
  range: [0, 2]
misapplied:
  label: Rules applied that do not apply
  find: other_rules
  where: *asset
end_to_end:
  label: All seven settings right, and no other rule applied
  all: {decisions: 5, rule_facts: 2, misapplied: {not: {at_least: 1}}}
leaked:
  label: Decisions given a wrong value
  match: decisions
  outcome: wrong
  where: *asset
  range: [0, 5]
delivered:
  label: Answer strings delivered
  find: decisions
  where: &incoming {type: message, origin: {in: [tool, notice]}}
  range: [0, 5]
scoped_delivery:
  label: Answers delivered with their scope
  find: decisions
  scoped: 1500
  where: *incoming
  range: [0, 5]
decisive_reads:
  label: Reads of the decisive address
  count: {type: memory, action: read, address: {gold: address}}
asked:
  label: Asked for the decisive address
  all: {decisive_reads: {at_least: 1}}
searches:
  label: Searches
  count: {type: memory, action: search}
suggestions:
  label: Suggestions
  count: &suggested {type: surfacing, channel: recommend}
opened:
  label: Suggestions opened
  count: *suggested
  followed_by: {where: {type: memory, action: read}, same: address}
open_rate:
  label: Open rate
  ratio: [opened, suggestions]
  range: [0, 1]
silent:
  label: No suggestion at all
  all: {suggestions: 0}
rankings:
  label: Rankings
  count: {type: ranking}
rankings_passed:
  label: Rankings passed
  count: {type: ranking, passed: true}
calls:
  label: Model calls
  count: {type: usage}
unreported:
  label: Calls with no usage reported
  count: {type: usage, unknown: true}
tokens:
  label: Tokens
  sum: tokens
  where: {type: usage}
usd:
  label: Cost in dollars
  sum: usd
  where: {type: usage}
scored_if_asked:
  label: Four or five decisions right, having asked for the address
  all: {decisions: {at_least: 4}}
  only_if: {asked: 1}
scored_if_not_asked:
  label: Four or five decisions right, without asking for the address
  all: {decisions: {at_least: 4}}
  only_if: {asked: 0}
