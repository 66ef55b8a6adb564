"""The `Preset` schema, and one TOML file for each system."""
