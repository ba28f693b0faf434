format: ess-history-adapter/1
fields:
  operation_id: {pointer: /request_id}
  client: {pointer: /desk}
  command: {pointer: /call}
  subject_key: {pointer: /barcode}
  invoked_at: {pointer: /sent}
  returned_at: {pointer: /reply/at}
  outcome: {pointer: /reply/outcome}
  rows: {pointer: /reply/rows}
  completion:
    pointer: /reply/status
    values: {ok: Returned, timeout: Indeterminate}
