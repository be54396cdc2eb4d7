"""Self-contained HTML pages: a job's report, and the leaderboard."""
