# The single checks that are excused, and why.
server:
  # These need a tool that demands a client capability (`test_missing_capability`). An operation cannot.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  # This needs a tool that elicits in mid-stream (`test_streaming_elicitation`).
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  # This needs a tool that logs to the client (`test_logging_tool`). We send no log messages.
  - server-stateless:sep-2575-server-no-log-without-loglevel
  # We offer tools only, so there are no prompts or resources to list.
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
