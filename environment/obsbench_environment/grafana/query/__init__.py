"""`/api/ds/query`: the datasource plugins, their data frames, and server-side expressions."""
