# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Only the access log names the customer of every request.
system: generated
scenarios: [lost-checkouts]
vars:
  route: "{{ truth.key_route }}"
  since: "{{ (truth.silent_failures | map(attribute='start') | min - 600) | floor_to(900) }}"
  until: "{{ (truth.silent_failures | map(attribute='end') | max + 600) | ceil_to(900) }}"
prompt: |
  POST {{ route }} had a bad patch earlier, and support wants to send a voucher to the customers that we lost. That is
  everyone whose request to it failed from {{ since | stamp }} to {{ until | stamp }} through our fault or a supplier's, and
  who hasn't had one succeed since. Their own mistakes, expired sessions and declined cards don't count.
  Can you give me their user ids? A partial list is no use to them.
answer:
  customers: {type: label, many: true, about: "user ids, spelled like u123"}
