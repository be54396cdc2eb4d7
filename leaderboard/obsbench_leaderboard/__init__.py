"""From job folders to tables, statistics and pages."""
