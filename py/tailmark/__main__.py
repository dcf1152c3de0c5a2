"""`python -m tailmark` is the `tailmark` command."""

from tailmark.cli.main import main

main()
