"""Job folders: their settings, their ledger, and running one to the end."""
