format: ess/22
system: help
version: v1
domain: help
summary: Tickets that are assigned and reassigned to agents, and solved only while the agent is in.
types:
  - {name: help.AgentId, kind: newtype, of: String}
  - {name: help.TicketId, kind: newtype, of: String}
entities:
  - name: help.Agent
    identity: {name: agent, type: help.AgentId}
    lifecycle:
      initial: In
      states: [In, Away]
      transitions: [{name: leave, from: [In], to: Away}, {name: come, from: [Away], to: In}]
  - name: help.Ticket
    identity: {name: ticket, type: help.TicketId}
    fields: [{name: assignee, type: Optional<help.AgentId>}, {name: handovers, type: Integer}]
    lifecycle:
      initial: Open
      states: [Open, Solved]
      transitions: [{name: solve, from: [Open], to: Solved}]
errors:
  - {name: help.Refused, fields: []}
events:
  - {name: help.Hired, fields: [{name: agent, type: help.AgentId}]}
  - {name: help.Raised, fields: [{name: ticket, type: help.TicketId}]}
commands:
  - name: help.Hire
    input: []
    outcomes:
      - {name: hired, creates: help.Agent, instance: agent, emits: [help.Hired], payload: {help.Hired: {agent: {generated: true}}}}
  - name: help.Leave
    input: [{name: agent, type: help.AgentId}]
    outcomes:
      - {name: done, moves: help.Agent.leave, instance: agent}
      - {name: refused, wrong_state: true, error: help.Refused}
  - name: help.Come
    input: [{name: agent, type: help.AgentId}]
    outcomes:
      - {name: done, moves: help.Agent.come, instance: agent}
      - {name: refused, wrong_state: true, error: help.Refused}
  - name: help.Raise
    input: []
    outcomes:
      - name: raised
        creates: help.Ticket
        instance: ticket
        sets: {handovers: 0}
        emits: [help.Raised]
        payload: {help.Raised: {ticket: {generated: true}}}
  - name: help.Assign
    input: [{name: ticket, type: help.TicketId}, {name: agent, type: help.AgentId}]
    outcomes:
      - {name: too-often, when_subject: {predicate: handovers >= 2}, error: help.Refused}
      - name: assigned
        updates: help.Ticket
        instance: ticket
        sets: {assignee: input.agent, handovers: {increment: 1}}
      - {name: refused, unknown_instance: true, error: help.Refused}
  - name: help.Solve
    input: [{name: ticket, type: help.TicketId}]
    outcomes:
      - {name: away, when_related: {via: assignee, predicate: state == Away}, error: help.Refused}
      - {name: done, moves: help.Ticket.solve, instance: ticket}
      - {name: refused, wrong_state: true, error: help.Refused}
