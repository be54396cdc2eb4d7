# Each fair way to the answer: a function in MODULE.py, or `steps` for a short one.
solutions:
  from-counter: {python: MODULE.from_counter}

# Errors that a person might make. `given` passes arguments, and `fails` names the check that must catch it.
mistakes:
  rate-for-count: {like: from-counter, given: {function: rate}, fails: requests}
  all-routes: {like: from-counter, given: {all_routes: true}, fails: requests}
