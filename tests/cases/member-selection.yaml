format: ess/22
system: s
version: v1
domain: s
types:
  - {name: s.Id, kind: newtype, of: String}
entities:
  - name: s.Item
    identity: {name: id, type: s.Id}
    fields: [{name: batch, type: String}, {name: kind, type: String}, {name: price, type: Integer}]
    lifecycle: {initial: Open, states: [Open]}
errors:
  - {name: s.Refused, fields: []}
events:
  - {name: s.Added, fields: [{name: id, type: s.Id}]}
commands:
  - name: s.Add
    input: [{name: batch, type: String}, {name: kind, type: String}, {name: price, type: Integer}]
    outcomes:
      - {name: added, creates: s.Item, instance: id, sets: {batch: input.batch, kind: input.kind, price: input.price}, emits: [s.Added], payload: {s.Added: {id: {generated: true}}}}
  - name: s.Reprice
    input: [{name: batch, type: String}]
    outcomes:
      - name: done
        updates: s.Item
        instances: {where: batch == input.batch}
        sets: {price: {related: {entity: s.Item, where: kind == subject.kind, field: price}}}
  - name: s.Sell
    input: [{name: id, type: s.Id}]
    outcomes:
      - {name: free, when_subject: {predicate: price < 1}, error: s.Refused}
      - {name: sold, preserves: s.Item, instance: id}
      - {name: missing, unknown_instance: true, error: s.Refused}
