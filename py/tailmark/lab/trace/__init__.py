"""What a page cannot see: records V8's trace, reads its compile events and saves it."""
