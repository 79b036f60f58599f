agents_dir: agents
summaries: off
sandbox: off
log_level: warn
models:
  # Large enough that no history is compacted: every contender sends all of it.
  main: { name: scripted, context_window: 10000000 }
