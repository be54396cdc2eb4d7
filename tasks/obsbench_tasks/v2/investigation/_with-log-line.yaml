# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# A diagnosis whose evidence is a log line. It suits faults that have an error message of their own.
include: [_diagnosis]
answer:
  evidence:
    type: text
    about: >-
      one log line, from while the fault lasted, with the underlying error and not a caller's echo of another
      service's status; the part of it with the whole error message is enough
checks:
  - cited:
      when: fault
      got: evidence
      # Without a prefix such as "runtime error: ", the message says the same.
      among: ["{{ fault.details.message | replace('runtime error: ', '') }}"]
      parts: true
      from: "{{ fault.start }}"
      # A limit lifts at the next whole minute, and a request that failed at the very end is logged later.
      to: "{{ (fault.end | ceil_to(60)) + 10 if fault.end else now }}"
      # Third parties refuse calls in the same words, now and then on any day.
      not_about: >-
        {{ truth.topology.values() | selectattr("kind", "==", "third-party") | map(attribute="name")
        | reject("in", [fault.component, fault.details.get("dependency")])
        | reject("in", fault.details.message) | list }}
      fits: a log line from while the fault lasted that has "{{ fault.details.message }}"
      needs: [component, mechanism]
