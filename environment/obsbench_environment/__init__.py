"""The simulated world, and the stack that serves it to an agent."""
