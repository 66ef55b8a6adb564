"""Renders comments, inserts them into source, runs the safety check and writes files."""
