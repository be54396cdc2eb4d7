"""The parser stages: json, logfmt, unpack, regexp and pattern."""
