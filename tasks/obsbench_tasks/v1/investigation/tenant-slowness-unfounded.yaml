include: [tenant-slowness]
tests: A tenant's complaint is unfounded, and the usual slow tail is not made into an incident.
tags: [medium, negative]
twin: tenant-slowness
scenarios: [healthy]
