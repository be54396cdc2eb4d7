# Keeps the likeliest fault as `$found`.
- use: investigation-survey
- keep: {sign: "$signs[0]"}
- use: investigation-explain
