# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# What every investigation asks, in the same words.
system: generated
answer:
  component:
    type: component
    about: >-
      the service, worker, store, queue, third party or zone where the fault lies, not what suffers from it.
      A pod counts as its service. A slow statement, a lock or a
      full volume belongs to the store that has it, a certificate to whoever presents it, a flood of requests to
      the service that it saturates, and a connection pool, retry policy, address, secret or query pattern to the
      client that has it. If there was no fault of the kind asked about, give null here and for the onset and
      evidence, none for the next two, and still measure what is asked
    aliases: "{{ truth.aliases }}"
  mechanism:
    type: choice
    about: how it went wrong; choose the most specific that fits
    options: "{{ mechanisms }}"
  trigger:
    type: choice
    about: what brought the fault in, not a change that only coincided with it or gave it the occasion to show
    options: "{{ triggers }}"
  onset:
    type: time
    about: >-
      when the fault began: when it first did harm, by making anything fail or work worse, however mildly; not when
      a cause that then lay dormant was put in place. Any time from then until it first stood out in a 5-minute rate
      is right, give or take a minute
