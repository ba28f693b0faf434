format: log-adapter/1
fields:
  command: /op
  input: /arg
  output: /res
  invoked_at: /s
  returned_at: /e
  client: /c
  operation_id: /id
