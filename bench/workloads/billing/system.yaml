# Invoices that are issued, paid or cancelled, for make_ess_history.py.
format: ess/22
system: billing
version: v1
domain: billing.invoice

entities:
  - name: billing.invoice.Invoice
    identity: {name: id, type: Uuid}
    fields:
      - {name: cents, type: Integer}
    invariants:
      - cents > 0
    lifecycle:
      initial: Draft
      states: [Draft, Issued, Paid, Cancelled]
      terminal: [Paid, Cancelled]
      transitions:
        - {name: send, from: [Draft], to: Issued}
        - {name: pay, from: [Issued], to: Paid}
        - {name: withdraw, from: [Draft, Issued], to: Cancelled}

commands:
  - name: billing.invoice.CreateInvoice
    input: [{name: cents, type: Integer}]
    outcomes:
      - {name: rejected, when: cents <= 0, error: billing.invoice.NotPositive}
      - name: accepted
        creates: billing.invoice.Invoice
        instance: id
        sets: {cents: input.cents}
        emits: [billing.invoice.Opened]
        payload: {billing.invoice.Opened: {id: {generated: true}}}

  - name: billing.invoice.IssueInvoice
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: issued, moves: billing.invoice.Invoice.send, instance: id}
      - {name: wrong-state, wrong_state: true, error: billing.invoice.TooEarlyOrLate}

  - name: billing.invoice.PayInvoice
    input:
      - {name: id, type: Uuid}
      - {name: cents, type: Integer}
    outcomes:
      - {name: settled, when: cents > 0, moves: billing.invoice.Invoice.pay, instance: id}
      - {name: rejected, error: billing.invoice.NotPositive}
      - {name: wrong-state, wrong_state: true, error: billing.invoice.TooEarlyOrLate}

  - name: billing.invoice.CancelInvoice
    input: [{name: id, type: Uuid}]
    outcomes:
      - {name: cancelled, moves: billing.invoice.Invoice.withdraw, instance: id}
      - {name: wrong-state, wrong_state: true, error: billing.invoice.TooEarlyOrLate}

events:
  - {name: billing.invoice.Opened, fields: [{name: id, type: Uuid}]}

errors:
  - {name: billing.invoice.NotPositive, fields: []}
  - {name: billing.invoice.TooEarlyOrLate, fields: []}
