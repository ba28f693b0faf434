format: ess/23
system: dial
version: v1
domain: dial
summary: Every input has few values, so that a test can try them all.
types:
  - {name: dial.Step, kind: newtype, of: Integer, invariants: [value >= 0, value <= 3]}
  - {name: dial.Mode, kind: enum, variants: [Low, Mid, High]}
  - {name: dial.Code, kind: newtype, of: String, alphabet: ab, invariants: [value.count <= 2]}
entities:
  - name: dial.Dial
    identity: {name: id, type: Uuid}
    fields:
      - {name: level, type: Integer}
      - {name: limit, type: dial.Step}
      - {name: mode, type: Optional<dial.Mode>}
      - {name: code, type: dial.Code}
    lifecycle:
      initial: Free
      states: [Free, Held]
      transitions: [{name: hold, from: [Free], to: Held}]
errors:
  - {name: dial.Refused, fields: []}
events:
  - {name: dial.Made, fields: [{name: id, type: Uuid}]}
  - {name: dial.Changed, fields: []}
commands:
  - name: dial.Make
    input:
      - {name: limit, type: dial.Step}
      - {name: mode, type: Optional<dial.Mode>}
      - {name: code, type: dial.Code}
    outcomes:
      - name: made
        creates: dial.Dial
        instance: id
        sets: {level: 0, limit: input.limit, mode: input.mode, code: input.code}
        emits: [dial.Made]
        payload: {dial.Made: {id: {generated: true}}}
  - name: dial.Set
    input: [{name: id, type: Uuid}, {name: to, type: dial.Step}]
    outcomes:
      - {name: same, when_subject: {predicate: level == input.to}, error: dial.Refused}
      - {name: set, updates: dial.Dial, instance: id, sets: {level: input.to}, emits: [dial.Changed]}
  - name: dial.Turn
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: stuck, when_subject: {predicate: level >= limit}, error: dial.Refused}
      - name: turned
        updates: dial.Dial
        instance: id
        sets: {level: {increment: 1}}
        emits: [dial.Changed]
  - name: dial.Probe
    input: [{name: id, type: Uuid}, {name: at, type: dial.Step}]
    outcomes:
      - {name: under, when_subject: {predicate: level < input.at}, error: dial.Refused}
      - {name: over, when_subject: {predicate: level > input.at + 1}, error: dial.Refused}
      - {name: near, preserves: dial.Dial, instance: id}
  - name: dial.Read
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: two, when_subject: {predicate: level == 2}, error: dial.Refused}
      - {name: tight, when_subject: {predicate: limit <= 1}, error: dial.Refused}
      - {name: other, preserves: dial.Dial, instance: id}
  - name: dial.Spell
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: empty, when_subject: {predicate: code.count < 1}, error: dial.Refused}
      - {name: first, when_subject: {predicate: {code: {starts_with: a}}}, error: dial.Refused}
      - {name: double, when_subject: {predicate: code == bb}, error: dial.Refused}
      - {name: other, preserves: dial.Dial, instance: id}
  - name: dial.Listen
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: unset, when_subject: {predicate: not defined(mode)}, error: dial.Refused}
      - {name: calm, when_subject: {predicate: {mode: [Low, Mid]}}, error: dial.Refused}
      - {name: high, preserves: dial.Dial, instance: id}
  - name: dial.HoldAll
    input: [{name: limit, type: dial.Step}]
    outcomes:
      - name: crowded
        when_related: {entity: dial.Dial, where: limit == input.limit, count: {gt: 1}}
        error: dial.Refused
      - name: held
        moves: dial.Dial.hold
        instances: {where: limit == input.limit}
        emits: [dial.Changed]
  - name: dial.Hold
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: held, moves: dial.Dial.hold, instance: id, emits: [dial.Changed]}
      - {name: not-free, wrong_state: true, error: dial.Refused}
