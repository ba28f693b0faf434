format: ess/23
system: gym
version: v1
domain: gym
summary: Lockers whose names the caller chooses, and keys with numbers for identities.
types:
  - {name: gym.Name, kind: newtype, of: String}
entities:
  - name: gym.Locker
    identity: {name: name, type: gym.Name}
    fields: [{name: deposit, type: Integer}, {name: until, type: Timestamp}]
    lifecycle:
      initial: Open
      states: [Open, Locked, Checked]
      transitions:
        - {name: lock, from: [Open], to: Locked}
        - {name: inspect, from: [Locked], to: Checked}
        - {name: release, from: [Checked], to: Open}
  - name: gym.Key
    identity: {name: number, type: Integer}
    lifecycle:
      initial: Out
      states: [Out, Lost]
      transitions: [{name: lose, from: [Out], to: Lost}]
errors:
  - {name: gym.Refused, fields: []}
events:
  - {name: gym.Rented, fields: [{name: name, type: gym.Name}, {name: deposit, type: Integer}]}
  - {name: gym.Locked, fields: [{name: name, type: gym.Name}]}
  - {name: gym.Cut, fields: [{name: number, type: Integer}]}
  - {name: gym.Changed, fields: []}
commands:
  - name: gym.Rent
    input:
      - {name: name, type: gym.Name}
      - {name: deposit, type: Integer}
      - {name: until, type: Timestamp}
    outcomes:
      - {name: negative, when: deposit < 0, error: gym.Refused}
      - {name: taken, existing_instance: true, error: gym.Refused}
      - name: rented
        creates: gym.Locker
        instance: name
        sets: {deposit: input.deposit, until: input.until}
        emits: [gym.Rented]
        payload: {gym.Rented: {name: input.name, deposit: input.deposit}}
  - name: gym.Grade
    input: [{name: name, type: gym.Name}]
    outcomes:
      - {name: large, when_subject: {predicate: deposit > 777}, error: gym.Refused}
      - {name: small, preserves: gym.Locker, instance: name}
  - name: gym.Visit
    input: [{name: name, type: gym.Name}]
    outcomes:
      - {name: expired, when_subject: {predicate: until < now - 5m}, error: gym.Refused}
      - {name: admitted, preserves: gym.Locker, instance: name}
  - name: gym.Rename
    input: [{name: name, type: gym.Name}, {name: to, type: gym.Name}]
    outcomes:
      - name: renamed
        updates: gym.Locker
        instance: name
        sets: {name: input.to}
        emits: [gym.Changed]
  - name: gym.Vacate
    input: [{name: name, type: gym.Name}]
    outcomes:
      - {name: vacated, deletes: gym.Locker, instance: name, emits: [gym.Changed]}
      - {name: no-locker, unknown_instance: true, error: gym.Refused}
  - name: gym.Lock
    input: [{name: name, type: gym.Name}]
    outcomes:
      - name: locked
        moves: gym.Locker.lock
        instance: name
        emits: [gym.Locked]
        payload: {gym.Locked: {name: input.name}}
      - {name: not-open, wrong_state: true, error: gym.Refused}
  - name: gym.Inspect
    input: [{name: name, type: gym.Name}]
    outcomes:
      - {name: inspected, moves: gym.Locker.inspect, instance: name, emits: [gym.Changed]}
      - {name: not-locked, wrong_state: true, error: gym.Refused}
  - name: gym.Release
    input: [{name: name, type: gym.Name}]
    outcomes:
      - {name: released, moves: gym.Locker.release, instance: name, emits: [gym.Changed]}
      - {name: not-checked, wrong_state: true, error: gym.Refused}
  - name: gym.Cut
    input: []
    outcomes:
      - name: cut
        creates: gym.Key
        instance: number
        emits: [gym.Cut]
        payload: {gym.Cut: {number: {generated: true}}}
      - {name: again, external: the request was answered before, replays: cut}
  - name: gym.Lose
    input: [{name: number, type: Integer}]
    outcomes:
      - {name: lost, moves: gym.Key.lose, instance: number, emits: [gym.Changed]}
      - {name: not-out, wrong_state: true, error: gym.Refused}
bindings:
  - id: inspect-when-locked
    when: {event: gym.Locked}
    invoke: {command: gym.Inspect}
    mapping: {name: event.name}
    delivery: at_least_once
    on_failure: retry
views:
  - name: gym.Lockers
    source: gym.Locker
    consistency: read_your_writes
    fields: [{name: name, type: gym.Name}]
