format: ess/23
system: forms
version: v1
domain: forms
summary: Inputs of the types that ESS's explorers do not draw.
types:
  - {name: forms.Code, kind: newtype, of: String, alphabet: XYZ, invariants: [value.count >= 3]}
  - {name: forms.Payee, kind: union, tag: kind, variants: {person: String, account: Integer}}
  - name: forms.Line
    kind: struct
    fields: [{name: amount, type: Decimal}, {name: note, type: Optional<String>}]
    invariants: [amount > 50]
entities:
  - name: forms.Form
    identity: {name: id, type: Uuid}
    fields:
      - {name: code, type: forms.Code}
      - {name: payee, type: forms.Payee}
      - {name: lines, type: List<forms.Line>}
      - {name: tags, type: "Map<String, Integer>"}
    lifecycle: {initial: Filed, states: [Filed]}
errors:
  - {name: forms.Refused, fields: []}
events:
  - {name: forms.Filed, fields: [{name: id, type: Uuid}]}
commands:
  - name: forms.File
    input:
      - {name: code, type: forms.Code}
      - {name: payee, type: forms.Payee}
      - {name: lines, type: List<forms.Line>}
      - {name: tags, type: "Map<String, Integer>"}
      - {name: due, type: Timestamp}
      - {name: title, type: String}
    outcomes:
      - {name: long, when: lines.count > 6, error: forms.Refused}
      - {name: late, when: due < now, error: forms.Refused}
      - {name: draft, when: {title: {starts_with: draft}}, error: forms.Refused}
      - name: filed
        creates: forms.Form
        instance: id
        sets: {code: input.code, payee: input.payee, lines: input.lines, tags: input.tags}
        emits: [forms.Filed]
        payload: {forms.Filed: {id: {generated: true}}}
views:
  - name: forms.Forms
    source: forms.Form
    consistency: eventual
    fields:
      - {name: code, type: forms.Code}
      - {name: payee, type: forms.Payee}
      - {name: lines, type: List<forms.Line>}
      - {name: tags, type: "Map<String, Integer>"}
