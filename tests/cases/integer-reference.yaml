format: ess/22
system: w
version: v1
domain: w
types:
  - {name: w.Id, kind: newtype, of: Integer}
entities:
  - name: w.Job
    identity: {name: id, type: w.Id}
    fields: [{name: queue, type: String}]
    lifecycle:
      initial: Open
      states: [Open, Done]
      transitions: [{name: finish, from: [Open], to: Done}]
errors:
  - {name: w.Refused, fields: []}
events:
  - {name: w.Added, fields: [{name: id, type: w.Id}]}
commands:
  - name: w.Add
    input: [{name: queue, type: String}]
    outcomes:
      - {name: reserved, when: queue != "main", error: w.Refused}
      - {name: added, creates: w.Job, instance: id, sets: {queue: input.queue}, emits: [w.Added], payload: {w.Added: {id: {generated: true}}}}
  - name: w.Drain
    input: [{name: queue, type: String}]
    outcomes:
      - {name: done, moves: w.Job.finish, instances: {where: queue == input.queue}}
  - name: w.DrainAfter
    input: [{name: queue, type: String}, {name: job, type: w.Id}]
    outcomes:
      - {name: missing, when_related: {via: input.job, exists: false}, error: w.Refused}
      - {name: early, when_related: {via: input.job, predicate: state == Open}, error: w.Refused}
      - {name: done, moves: w.Job.finish, instances: {where: queue == input.queue}}
