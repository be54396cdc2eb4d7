# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
system: generated
scenarios: [healthy, noisy-tenant]
vars:
  service: "{{ truth.entry_service }}"
  route: >-
    {{ truth.topology[service].operations | selectattr('rate', 'gt', 0.05) | map(attribute='route') | one_of('route') }}
  since: "{{ (now - 3600) | floor_to(1800) }}"
prompt: |
  Kurze Frage fürs Marketing: Wie viele Anfragen an {{ route }} hat {{ service }} in der Stunde ab
  {{ since | stamp('Europe/Berlin') }} beantwortet, und wie viele in der Stunde ab {{ earlier | stamp('Europe/Berlin') }}?
  Beides ist Berliner Ortszeit, und alle Statuscodes zählen. Mir hilft nur der Vergleich, eine Zahl allein nicht.
answer:
  requests: {type: count, about: in the more recent hour}
  requests_before: {type: count, about: in the earlier hour}
