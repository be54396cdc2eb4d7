"""Every request, drawn from the load and run through the call graph. It knows nothing of causes."""
