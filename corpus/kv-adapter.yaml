format: log-adapter/1
fields:
  operation_id: /id
  client: /client
  command: {pointer: /op, values: {GET: get, SET: put, CAS: cas}}
  subject_key: /key
  input: /arg
  output: /result
  invoked_at: /start
  returned_at: /end
  completion: {pointer: /status, values: {200: Returned, 409: Failed, 504: Indeterminate}}
commands:
  cas: {input: [/old, /arg]}
