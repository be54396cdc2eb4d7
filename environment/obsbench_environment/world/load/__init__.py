"""How busy each resource is, minute by minute, and the queueing, timeouts and retries that follow.

It works on rates and averages, and knows nothing of names or formats. `requests` draws from it.
"""
