# A register of one bit, for make_ess_history.py. A read is a command that asks for one of the values.
format: ess/22
system: register
version: v1
domain: register.cell

entities:
  - name: register.cell.Bit
    identity: {name: id, type: Uuid}
    lifecycle:
      initial: Zero
      states: [Zero, One]
      terminal: []
      transitions:
        - {name: clear, from: [Zero, One], to: Zero}
        - {name: set, from: [Zero, One], to: One}
        - {name: stay_clear, from: [Zero], to: Zero}
        - {name: stay_set, from: [One], to: One}

commands:
  - name: register.cell.CreateRegister
    input: []
    outcomes:
      - name: created
        creates: register.cell.Bit
        instance: id
        emits: [register.cell.Made]
        payload: {register.cell.Made: {id: {generated: true}}}

  - name: register.cell.WriteZero
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: written, moves: register.cell.Bit.clear, instance: id}

  - name: register.cell.WriteOne
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: written, moves: register.cell.Bit.set, instance: id}

  - name: register.cell.ReadZero
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: zero, moves: register.cell.Bit.stay_clear, instance: id}
      - {name: other, wrong_state: true, error: register.cell.Differs}

  - name: register.cell.ReadOne
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: one, moves: register.cell.Bit.stay_set, instance: id}
      - {name: other, wrong_state: true, error: register.cell.Differs}

events:
  - {name: register.cell.Made, fields: [{name: id, type: Uuid}]}

errors:
  - {name: register.cell.Differs, fields: []}
