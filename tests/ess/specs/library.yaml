format: ess/23
system: lib
version: v1
domain: lib
summary: Loans of books to members, with most ways in which one row can depend on another.
types:
  - {name: lib.MemberId, kind: newtype, of: Uuid}
  - {name: lib.LoanId, kind: newtype, of: Uuid}
  - {name: lib.Tier, kind: enum, variants: [Basic, Gold]}
  - name: lib.Fee
    kind: struct
    fields: [{name: amount, type: Decimal}, {name: currency, type: String}]
    invariants: [amount >= 0]
entities:
  - name: lib.Member
    identity: {name: member_id, type: lib.MemberId}
    fields: [{name: tier, type: lib.Tier}]
    lifecycle:
      initial: Active
      states: [Active, Barred]
      transitions: [{name: bar, from: [Active], to: Barred}]
  - name: lib.Loan
    identity: {name: loan_id, type: lib.LoanId}
    fields:
      - {name: member_id, type: lib.MemberId}
      - {name: tier, type: lib.Tier}
      - {name: renewals, type: Integer}
      - {name: fee, type: lib.Fee}
      - {name: note, type: Optional<String>}
    invariants: [renewals <= 2]
    lifecycle:
      initial: Out
      states: [Out, Recalled, Back]
      transitions:
        - {name: recall, from: [Out], to: Recalled}
        - {name: hand_in, from: [Out, Recalled], to: Back}
errors:
  - {name: lib.Refused, fields: []}
  - {name: lib.UsedUp, fields: [{name: renewals, type: Integer}]}
events:
  - {name: lib.Joined, fields: [{name: member_id, type: lib.MemberId}]}
  - {name: lib.Lent, fields: [{name: loan_id, type: lib.LoanId}, {name: fee, type: lib.Fee}]}
  - {name: lib.Changed, fields: []}
  - {name: lib.Renewed, fields: [{name: was, type: Integer}]}
  - {name: lib.Purged, fields: [{name: loans, type: Integer}]}
commands:
  - name: lib.Join
    input: [{name: tier, type: lib.Tier}]
    outcomes:
      - name: joined
        creates: lib.Member
        instance: member_id
        sets: {tier: input.tier}
        emits: [lib.Joined]
        payload: {lib.Joined: {member_id: {generated: true}}}
  - name: lib.Bar
    input: [{name: member_id, type: lib.MemberId}]
    outcomes:
      - name: barred
        moves: lib.Member.bar
        instance: member_id
        affects:
          - {entity: lib.Loan, where: member_id == input.member_id, moves: lib.Loan.recall}
        emits: [lib.Changed]
      - {name: not-active, wrong_state: true, error: lib.Refused}
  - name: lib.Lend
    input:
      - {name: member_id, type: lib.MemberId}
      - {name: fee, type: lib.Fee}
      - {name: note, type: Optional<String>}
    outcomes:
      - {name: too-dear, when: fee.amount > 9.5, error: lib.Refused}
      - {name: no-member, when_related: {via: input.member_id, exists: false}, error: lib.Refused}
      - name: barred
        when_related: {via: input.member_id, predicate: state == Barred}
        error: lib.Refused
      - name: lent
        creates: lib.Loan
        instance: loan_id
        sets:
          member_id: input.member_id
          tier: {related: {via: input.member_id, field: tier}}
          renewals: 0
          fee: input.fee
          note: {input: note, else: none given}
        emits: [lib.Lent]
        payload: {lib.Lent: {loan_id: {generated: true}, fee: input.fee}}
  - name: lib.Renew
    input: [{name: loan_id, type: lib.LoanId}]
    outcomes:
      - name: basic
        when_subject: {predicate: {all: [tier == Basic, renewals >= 1]}}
        error: lib.Refused
      - name: used-up
        when_subject: {predicate: renewals >= 2}
        error: lib.UsedUp
        payload: {lib.UsedUp: {renewals: {subject: renewals}}}
      - name: renewed
        updates: lib.Loan
        instance: loan_id
        sets: {renewals: {increment: 1}, note: {cleared: true}}
        emits: [lib.Renewed]
        payload: {lib.Renewed: {was: {subject: renewals}}}
      - {name: no-loan, unknown_instance: true, error: lib.Refused}
  - name: lib.HandIn
    input: [{name: loan_id, type: lib.LoanId}]
    outcomes:
      - {name: damaged, external: the desk finds damage, error: lib.Refused}
      - {name: back, moves: lib.Loan.hand_in, instance: loan_id, emits: [lib.Changed]}
      - {name: not-out, wrong_state: true, error: lib.Refused}
  - name: lib.Purge
    input: [{name: member_id, type: lib.MemberId}]
    outcomes:
      - name: in-use
        when_related:
          entity: lib.Loan
          where: [member_id == input.member_id, state != Back]
          exists: true
        error: lib.Refused
      - name: purged
        deletes: lib.Loan
        instances: {where: member_id == input.member_id}
        emits: [lib.Purged]
        payload: {lib.Purged: {loans: {count: changed}}}
views:
  - name: lib.Out
    source: lib.Loan
    consistency: read_your_writes
    filter: state == Out
    fields: [{name: loan_id, type: lib.LoanId}]
  - name: lib.Busy
    source: lib.Loan
    params:
      - {name: least, type: Integer}
      - {name: page, type: Integer}
      - {name: size, type: Integer}
    filter: renewals >= param.least
    order_by: [renewals desc, loan_id asc]
    paging: {page: page, size: size, first_page: 1, total: true}
    fields: [{name: loan_id, type: lib.LoanId}, {name: renewals, type: Integer}]
  - name: lib.ByTier
    source: lib.Loan
    group_by: [tier]
    order_by: [tier asc]
    fields:
      - {name: tier, type: lib.Tier}
      - {name: loans, type: Integer, aggregate: {count: {}}}
      - {name: members, type: Integer, aggregate: {count_distinct: member_id}}
      - {name: total, type: Integer, aggregate: {sum: renewals}}
      - {name: most, type: Optional<Integer>, aggregate: {max: renewals}}
      - {name: mean, type: Optional<Decimal>, aggregate: {avg: renewals}}
  - name: lib.Overall
    source: lib.Loan
    filter: state == Recalled
    fields:
      - {name: loans, type: Integer, aggregate: {count: {}}}
      - {name: fewest, type: Optional<Integer>, aggregate: {min: renewals}}
