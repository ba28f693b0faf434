format: ess/23
system: depot
version: v1
domain: depot
summary: Depots with structs for identities, and bins that are stocked from a list.
types:
  - name: depot.Site
    kind: struct
    fields: [{name: town, type: String}, {name: number, type: Integer}]
  - {name: depot.Sku, kind: newtype, of: String}
  - name: depot.Line
    kind: struct
    fields: [{name: sku, type: depot.Sku}, {name: count, type: Integer}]
  - name: depot.Tally
    kind: struct
    fields: [{name: loads, type: Integer}, {name: last, type: Optional<depot.Depot.State>}]
entities:
  - name: depot.Depot
    identity: {name: site, type: depot.Site}
    fields: [{name: keeper, type: String}, {name: tally, type: depot.Tally}]
    lifecycle: {initial: Open, states: [Open]}
  - name: depot.Bin
    identity: {name: sku, type: depot.Sku}
    fields: [{name: held, type: Integer}, {name: site, type: depot.Site}]
    lifecycle: {initial: Full, states: [Full]}
errors:
  - {name: depot.Refused, fields: []}
  - {name: depot.NotFound, fields: [{name: site, type: depot.Site}]}
events:
  - {name: depot.Opened, fields: [{name: site, type: depot.Site}]}
  - {name: depot.Stocked, fields: []}
  - {name: depot.Found, fields: [{name: sku, type: depot.Sku}]}
  - {name: depot.Traced, fields: [{name: keeper, type: String}]}
actors:
  - name: depot.Keeper
    attributes: [{name: login, type: String}]
    may: [depot.Open, depot.Stock, depot.Find, depot.Trace]
commands:
  - name: depot.Open
    input: [{name: site, type: depot.Site}]
    outcomes:
      - {name: no-input, input_absent: true, error: depot.Refused}
      - name: opened
        creates: depot.Depot
        instance: site
        sets: {keeper: {caller: login}, tally: {loads: 0}}
        emits: [depot.Opened]
        payload: {depot.Opened: {site: input.site}}
  - name: depot.Stock
    input: [{name: site, type: depot.Site}, {name: lines, type: List<depot.Line>}]
    outcomes:
      - {name: not-found, external: there is no such depot, error: depot.NotFound}
      - name: stocked
        updates: depot.Depot
        instance: site
        sets: {tally: {loads: {increment: 1}, last: {subject: state}}}
        affects:
          - entity: depot.Bin
            each: {in: input.lines, as: line}
            instance: line.sku
            sets: {held: line.count, site: input.site}
        emits: [depot.Stocked]
  - name: depot.Find
    input: [{name: count, type: Integer}]
    outcomes:
      - name: all-larger
        when_related: {entity: depot.Bin, where: held > 0, forall: held > input.count}
        error: depot.Refused
      - name: found
        emits: [depot.Found]
        payload:
          depot.Found:
            sku: {related: {entity: depot.Bin, where: held == input.count, field: sku}}
  - name: depot.Trace
    input: [{name: sku, type: depot.Sku}]
    outcomes:
      - {name: no-bin, when_related: {via: input.sku, exists: false}, error: depot.Refused}
      - name: traced
        emits: [depot.Traced]
        payload: {depot.Traced: {keeper: {related: {via: [input.sku, site], field: keeper}}}}
