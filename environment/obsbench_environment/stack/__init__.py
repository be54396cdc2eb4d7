"""Starting and stopping the parts behind a gateway."""
