format: ess/23
system: tally
version: v1
domain: tally
summary: Counters whose events publish stored values, identities and counts.
entities:
  - name: tally.Counter
    identity: {name: id, type: Uuid}
    fields: [{name: n, type: Integer}, {name: team, type: String}]
    lifecycle:
      initial: Running
      states: [Running, Stopped]
      transitions: [{name: stop, from: [Running], to: Stopped}]
events:
  - {name: tally.Made, fields: [{name: id, type: Uuid}, {name: n, type: Integer}]}
  - {name: tally.Bumped, fields: [{name: id, type: Uuid}, {name: was, type: Integer}]}
  - {name: tally.Copied, fields: [{name: n, type: Integer}]}
  - {name: tally.Stopped, fields: [{name: counters, type: Integer}]}
commands:
  - name: tally.Make
    input: [{name: n, type: Integer}, {name: team, type: String}]
    outcomes:
      - name: made
        creates: tally.Counter
        instance: id
        sets: {n: input.n, team: input.team}
        emits: [tally.Made]
        payload: {tally.Made: {id: {generated: true}, n: input.n}}
  - name: tally.Bump
    input: [{name: id, type: Uuid}]
    outcomes:
      - name: bumped
        updates: tally.Counter
        instance: id
        sets: {n: {increment: 1}}
        emits: [tally.Bumped]
        payload: {tally.Bumped: {id: input.id, was: {subject: n}}}
  - name: tally.Peek
    input: [{name: other, type: Uuid}]
    outcomes:
      - name: seen
        emits: [tally.Copied]
        payload: {tally.Copied: {n: {related: {via: input.other, field: n}}}}
  - name: tally.StopTeam
    input: [{name: team, type: String}]
    outcomes:
      - name: stopped
        moves: tally.Counter.stop
        instances: {where: team == input.team}
        emits: [tally.Stopped]
        payload: {tally.Stopped: {counters: {count: changed}}}
