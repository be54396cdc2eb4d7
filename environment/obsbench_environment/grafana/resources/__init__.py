"""Dashboards, folders and alert rules as Kubernetes-style resources under `/apis`."""
