"""An embedded Grafana: its HTTP API, and the way its front end runs a saved panel."""
