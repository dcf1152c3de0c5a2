"""The `tailmark` command: one file per subcommand."""
