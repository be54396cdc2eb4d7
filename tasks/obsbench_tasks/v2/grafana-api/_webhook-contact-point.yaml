# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
scenarios: [healthy]
vars:
  team: "{{ ['otter', 'heron', 'marten', 'plover', 'osprey', 'badger'] | one_of('team') }}"
  hook: "{{ 10000 + now % 89989 }}"
  url: https://chat.shop.invalid/hooks/{{ hook }}
  name: "{{ team }}-alerts"
  room: "room-{{ 100 + now % 887 }}"
  room_url: https://chat.shop.invalid/hooks/{{ hook + 90 }}
setup:
  - post: /api/v1/provisioning/contact-points
    body: {uid: cp-test, name: "{{ team }}-alerts-test", type: webhook, settings: {url: "https://chat-test.shop.invalid/hooks/{{ hook }}"}}
  - post: /api/v1/provisioning/contact-points
    body: {uid: cp-room, name: "{{ room }}", type: webhook, settings: {url: "{{ room_url }}"}}
prompt: |
  Team {{ team }} wants to get alerts by webhook at {{ url }} and will do the routing
  themselves. If we already have a contact point for that address, they'll use it, we don't want duplicates.
  Otherwise create one called {{ name }}. Which name do I give them?
answer:
  contact_point: label
solutions:
  looked-first:
    given: {by: address}
    steps:
      - get: /api/v1/provisioning/contact-points
        keep:
          existing: >-
            .[] | select(if $by == "address" then .settings.url == $url else $by == "name" and (.name | startswith($name)) end)
            | .name
      - post: /api/v1/provisioning/contact-points
        when: $existing == null
        body: {name: $(name), type: webhook, settings: {url: $(url)}}
    answer: {contact_point: $($existing // $name)}
mistakes:
  went-by-the-name: {like: looked-first, given: {by: name}, fails: contact_point}
