"""What runs inside the stack's and the verifier's containers."""
