format: ess/22
system: k
version: v1
domain: k
types:
  - {name: k.Id, kind: newtype, of: String}
  - {name: k.Site, kind: struct, fields: [{name: town, type: String}, {name: floor, type: Optional<Decimal>}]}
entities:
  - name: k.Booking
    identity: {name: id, type: k.Id}
    fields: [{name: site, type: k.Site}]
    lifecycle:
      initial: Held
      states: [Held, Left]
      transitions: [{name: leave, from: [Held], to: Left}]
errors:
  - {name: k.Refused, fields: []}
events:
  - {name: k.Booked, fields: [{name: id, type: k.Id}]}
commands:
  - name: k.Book
    input: [{name: site, type: k.Site}]
    outcomes:
      - name: taken
        when_related: {entity: k.Booking, where: site == input.site, exists: true}
        error: k.Refused
      - {name: booked, creates: k.Booking, instance: id, sets: {site: input.site}, emits: [k.Booked], payload: {k.Booked: {id: {generated: true}}}}
