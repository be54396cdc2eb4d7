"""The task format, drawing an instance from a task, and proving it fair."""
