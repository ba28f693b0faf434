format: ess/11
system: lamp
version: v1
domain: lamp.room
types:
  - {name: lamp.room.LampId, kind: newtype, of: Uuid}
errors:
  - {name: lamp.room.AlreadyLit, fields: []}
events:
  - name: lamp.room.Bought
    fields: [{name: lamp_id, type: lamp.room.LampId}]
  - name: lamp.room.Lit
    fields: [{name: lamp_id, type: lamp.room.LampId}]
entities:
  - name: lamp.room.Lamp
    identity: {name: lamp_id, type: lamp.room.LampId}
    lifecycle:
      initial: Dark
      states: [Dark, Bright]
      terminal: [Bright]
      transitions: [{name: light, from: [Dark], to: Bright}]
commands:
  - name: lamp.room.Buy
    input: []
    outcomes:
      - name: bought
        creates: lamp.room.Lamp
        instance: lamp_id
        emits: [lamp.room.Bought]
        payload: {lamp.room.Bought: {lamp_id: {generated: true}}}
  - name: lamp.room.Light
    input: [{name: lamp_id, type: lamp.room.LampId}]
    outcomes:
      - name: lit
        moves: lamp.room.Lamp.light
        instance: lamp_id
        emits: [lamp.room.Lit]
        payload: {lamp.room.Lit: {lamp_id: input.lamp_id}}
      - {name: already, wrong_state: true, error: lamp.room.AlreadyLit}
