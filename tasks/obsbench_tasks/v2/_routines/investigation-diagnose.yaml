# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
# Keeps the likeliest fault as `$found`.
- use: investigation-survey
- keep: {sign: "$signs[0]"}
- use: investigation-explain
