"""The model directory: its files, its manifest and the migration of old formats."""
