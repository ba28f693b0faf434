domain: library.lending

types:
  - {name: library.lending.Barcode, kind: newtype, of: String}

entities:
  - name: library.lending.Copy
    identity: {name: barcode, type: library.lending.Barcode}
    fields:
      - {name: title, type: String}
    lifecycle:
      initial: Shelved
      states: [Shelved, Lent, Withdrawn]
      terminal: [Withdrawn]
      transitions:
        - {name: lend, from: [Shelved], to: Lent}
        - {name: take_back, from: [Lent], to: Shelved}
        - {name: withdraw, from: [Shelved], to: Withdrawn}

commands:
  - name: library.lending.AddCopy
    input:
      - {name: title, type: String}
    outcomes:
      - name: added
        creates: library.lending.Copy
        instance: barcode
        sets: {title: input.title}
        emits: [library.lending.CopyAdded]
        payload:
          library.lending.CopyAdded: {barcode: {generated: true}}

  - name: library.lending.Borrow
    input:
      - {name: barcode, type: library.lending.Barcode}
      - {name: days, type: Integer, example: 14}
    outcomes:
      - {name: too-long, when: days > 28, error: library.lending.LoanTooLong}
      - name: lent
        moves: library.lending.Copy.lend
        instance: barcode
        emits: [library.lending.CopyLent]
        payload:
          library.lending.CopyLent: {barcode: input.barcode}
      - {name: unavailable, wrong_state: true, error: library.lending.NotOnShelf}
      - {name: no-such-copy, unknown_instance: true, error: library.lending.NoSuchCopy}

  - name: library.lending.Return
    input:
      - {name: barcode, type: library.lending.Barcode}
    outcomes:
      - name: returned
        moves: library.lending.Copy.take_back
        instance: barcode
        emits: [library.lending.CopyReturned]
        payload:
          library.lending.CopyReturned: {barcode: input.barcode}
      - {name: not-lent, wrong_state: true, error: library.lending.NotLent}
      - {name: no-such-copy, unknown_instance: true, error: library.lending.NoSuchCopy}

  - name: library.lending.Withdraw
    input:
      - {name: barcode, type: library.lending.Barcode}
    outcomes:
      - name: withdrawn
        moves: library.lending.Copy.withdraw
        instance: barcode
        emits: [library.lending.CopyWithdrawn]
        payload:
          library.lending.CopyWithdrawn: {barcode: input.barcode}
      - {name: unavailable, wrong_state: true, error: library.lending.NotOnShelf}
      - {name: no-such-copy, unknown_instance: true, error: library.lending.NoSuchCopy}

events:
  - name: library.lending.CopyAdded
    fields: [{name: barcode, type: library.lending.Barcode}]
  - name: library.lending.CopyLent
    fields: [{name: barcode, type: library.lending.Barcode}]
  - name: library.lending.CopyReturned
    fields: [{name: barcode, type: library.lending.Barcode}]
  - name: library.lending.CopyWithdrawn
    fields: [{name: barcode, type: library.lending.Barcode}]

errors:
  - {name: library.lending.LoanTooLong, summary: A loan lasts four weeks at most.}
  - {name: library.lending.NotOnShelf, summary: The copy is lent or withdrawn.}
  - {name: library.lending.NotLent, summary: Nobody has borrowed the copy.}
  - {name: library.lending.NoSuchCopy, summary: No copy has this barcode.}

views:
  - name: library.lending.OnLoan
    source: library.lending.Copy
    consistency: read_your_writes
    filter: state == Lent
    fields:
      - {name: barcode, type: library.lending.Barcode}
  - name: library.lending.Catalogue
    source: library.lending.Copy
    consistency: eventual
    filter: state != Withdrawn
    fields:
      - {name: barcode, type: library.lending.Barcode}
      - {name: title, type: String}
