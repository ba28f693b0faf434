format: ess/23
system: shop
version: v1
domain: shop
summary: Jobs in a workshop, with ordered guards, an external outcome and selected rows.
types:
  - {name: shop.JobId, kind: newtype, of: Uuid}
entities:
  - name: shop.Job
    identity: {name: id, type: shop.JobId}
    fields:
      - {name: team, type: String}
      - {name: label, type: String}
      - {name: level, type: Integer}
    invariants: [level >= 0]
    lifecycle:
      initial: Open
      states: [Open, Paused, Closed]
      transitions:
        - {name: pause, from: [Open], to: Paused}
        - {name: resume, from: [Paused], to: Open}
        - {name: close, from: [Open, Paused], to: Closed}
errors:
  - {name: shop.Refused, fields: []}
  - {name: shop.Lost, fields: []}
events:
  - {name: shop.Added, fields: [{name: id, type: shop.JobId}, {name: team, type: String}]}
  - {name: shop.Changed, fields: []}
commands:
  - name: shop.Add
    input: [{name: team, type: String}]
    outcomes:
      - name: added
        creates: shop.Job
        instance: id
        sets: {team: input.team, label: new, level: 0}
        emits: [shop.Added]
        payload: {shop.Added: {id: {generated: true}, team: input.team}}
  - name: shop.Pause
    input: [{name: id, type: shop.JobId}, {name: label, type: String}]
    outcomes:
      - {name: blank, when: label == "", error: shop.Refused}
      - {name: shut, when_subject_state: [Closed], error: shop.Refused}
      - {name: again, when_subject_state: [Paused], preserves: shop.Job, instance: id}
      - {name: paused, moves: shop.Job.pause, instance: id, emits: [shop.Changed]}
  - name: shop.Rate
    input: [{name: score, type: Integer}]
    outcomes:
      - {name: negative, when: score < 0, error: shop.Refused}
      - {name: small, when: score < 2, error: shop.Refused}
      - {name: rated, when: score <= 100, emits: [shop.Changed]}
      - {name: huge, error: shop.Refused}
  - name: shop.Ship
    input: [{name: id, type: shop.JobId}]
    outcomes:
      - {name: lost, external: the carrier loses it, error: shop.Lost}
      - {name: shipped, moves: shop.Job.close, instance: id, emits: [shop.Changed]}
      - {name: gone, wrong_state: true, error: shop.Refused}
  - name: shop.CloseTeam
    input: [{name: team, type: String}]
    outcomes:
      - name: closed
        moves: shop.Job.close
        instances: {where: team == input.team}
        sets: {label: shut}
        emits: [shop.Changed]
  - name: shop.Dial
    input: [{name: level, type: Integer}]
    outcomes:
      - {name: low, when: level < 0, error: shop.Refused}
      - name: dialled
        updates: shop.Job
        instances: {where: state == Open}
        sets: {level: input.level}
        emits: [shop.Changed]
views:
  - name: shop.Jobs
    source: shop.Job
    consistency: read_your_writes
    fields:
      - {name: id, type: shop.JobId}
      - {name: state, type: shop.Job.State}
      - {name: label, type: String}
      - {name: level, type: Integer}
