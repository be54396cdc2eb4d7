# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
system: generated
vars:
  noun: "{{ truth.vocabulary.transaction }}"
prompt: |
  Someone saw errors in {{ worker }}'s logs and worries that a message is stuck in a redelivery loop. Over the last
  24 hours, how many times did it fail to process a message, and how many different {{ noun }} ids do those failures
  concern? If one {{ noun }} does keep coming back, which?
answer:
  failed_deliveries: {type: count, about: failed attempts at a message}
  transactions: {type: count, about: "different {{ noun }} ids"}
  stuck: {type: label, about: "the id of that {{ noun }}"}
facts:
  failures:
    logql: >-
      sum by (id) (count_over_time({service_name="{{ worker }}", collector=""} |= "message failed"
      | regexp `{{ noun }}_id\W+(?P<id>[\w-]+)` [24h]))
    pick: "{transactions: length, deliveries: (map(.value) | add), top: max_by(.value)}"
solutions:
  grouped-by-id: {python: redelivered_message.solve}
