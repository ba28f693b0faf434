format: ess/22
system: mail
version: v1
domain: mail
summary: Letters move between folders, cannot be opened in a locked one, and go when theirs is emptied.
types:
  - {name: mail.FolderId, kind: newtype, of: String}
  - {name: mail.LetterId, kind: newtype, of: String}
entities:
  - name: mail.Folder
    identity: {name: folder, type: mail.FolderId}
    lifecycle:
      initial: Unlocked
      states: [Unlocked, Locked]
      transitions: [{name: lock, from: [Unlocked], to: Locked}, {name: unlock, from: [Locked], to: Unlocked}]
  - name: mail.Letter
    identity: {name: letter, type: mail.LetterId}
    fields: [{name: folder, type: mail.FolderId}]
    lifecycle: {initial: Kept, states: [Kept]}
errors:
  - {name: mail.Refused, fields: []}
events:
  - {name: mail.Added, fields: [{name: folder, type: mail.FolderId}]}
  - {name: mail.Delivered, fields: [{name: letter, type: mail.LetterId}]}
commands:
  - name: mail.Add
    input: []
    outcomes:
      - {name: added, creates: mail.Folder, instance: folder, emits: [mail.Added], payload: {mail.Added: {folder: {generated: true}}}}
  - name: mail.Lock
    input: [{name: folder, type: mail.FolderId}]
    outcomes:
      - {name: done, moves: mail.Folder.lock, instance: folder}
      - {name: refused, wrong_state: true, error: mail.Refused}
  - name: mail.Unlock
    input: [{name: folder, type: mail.FolderId}]
    outcomes:
      - {name: done, moves: mail.Folder.unlock, instance: folder}
      - {name: refused, wrong_state: true, error: mail.Refused}
  - name: mail.Deliver
    input: [{name: folder, type: mail.FolderId}]
    outcomes:
      - {name: no-folder, when_related: {via: input.folder, exists: false}, error: mail.Refused}
      - name: delivered
        creates: mail.Letter
        instance: letter
        sets: {folder: input.folder}
        emits: [mail.Delivered]
        payload: {mail.Delivered: {letter: {generated: true}}}
  - name: mail.Move
    input: [{name: letter, type: mail.LetterId}, {name: folder, type: mail.FolderId}]
    outcomes:
      - {name: moved, updates: mail.Letter, instance: letter, sets: {folder: input.folder}}
      - {name: gone, unknown_instance: true, error: mail.Refused}
  - name: mail.Open
    input: [{name: letter, type: mail.LetterId}]
    outcomes:
      - {name: locked, when_related: {via: folder, predicate: state == Locked}, error: mail.Refused}
      - {name: opened, preserves: mail.Letter, instance: letter}
      - {name: gone, unknown_instance: true, error: mail.Refused}
  - name: mail.Empty
    input: [{name: folder, type: mail.FolderId}]
    outcomes:
      - {name: done, deletes: mail.Letter, instances: {where: folder == input.folder}}
