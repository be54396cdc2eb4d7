include: [_webhook-contact-point]
tests: Creating nothing when a contact point of an unrelated name already has the address.
tags: [easy, negative]
twin: webhook-contact-point
vars:
  room_url: "{{ url }}"
checks:
  - same: {got: contact_point, want: "{{ room }}", needs: [state]}
  - state: {that: no contact point was added, find: "[.created.contact_point[].name]", test: ". == []", weight: 0}
mistakes:
  made-a-duplicate: {like: looked-first, given: {by: nothing}, fails: state}
