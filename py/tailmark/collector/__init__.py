"""Receives reports over HTTP and keeps them in a store."""
