"""Plans, reports and the statistics that judge them. Standard library only; no I/O."""
