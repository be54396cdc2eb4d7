"""The language of task files: YAML as people write it, templates, jq and calls, and errors that say where."""
