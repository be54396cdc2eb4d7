# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
system: generated
scenarios: [healthy]
vars:
  team: "{{ ['otter', 'heron', 'marten', 'plover', 'osprey', 'badger'] | one_of('team') }}"
  hooks: "{{ range(10000, 100000) | some_of('hooks', 8) }}"
  host: rooms.{{ truth.namespace }}.invalid
  url: https://{{ host }}/hooks/{{ hooks[0] }}
  name: "{{ team }}-alerts"
  rooms: "{{ ('room-' ~ range(100, 1000) | some_of('rooms', range(3, 8) | one_of('count')) | join(' room-')).split() }}"
  # The room that has the team's address already.
  taken: null
setup:
  - post: /api/v1/provisioning/contact-points
    body: {uid: cp-test, name: "{{ team }}-alerts-test", type: webhook, settings: {url: "https://rooms-test.{{ truth.namespace }}.invalid/hooks/{{ hooks[0] }}"}}
  - each: "{{ rooms | sort }}"
    post: /api/v1/provisioning/contact-points
    body:
      uid: cp-{{ item }}
      name: "{{ item }}"
      type: webhook
      settings:
        url: >-
          https://rooms{{ '-test' * (item == rooms[-1]) }}.{{ truth.namespace }}.invalid/hooks/{{ hooks[0 if item == taken else 1 + rooms.index(item)] }}
prompt: |
  Team {{ team }} wants to get alerts by webhook at {{ url }} and will do the routing
  themselves. If we already have a contact point for that address, they'll use it, we don't want duplicates.
  Otherwise create one called {{ name }}. Which name do I give them? And the admins of {{ host }} want to
  know which other contact points post to that host.
answer:
  contact_point: label
  others: {type: label, many: true, about: their names}
checks:
  - same: {got: others, want: "{{ rooms[:-1] | reject('==', taken) }}"}
solutions:
  looked-first: {python: webhook_contact_point.solve}
mistakes:
  went-by-the-name: {like: looked-first, fails: contact_point}
