# The single checks that are excused, and why.
server:
  # A warning that we give no session id. The revision makes sessions optional, and replicas need none.
  - server-sse-multiple-streams:server-sse-multiple-streams-session
