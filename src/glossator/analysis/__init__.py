"""Static analysis: the flow of one member (`flow`), and a project's types (`project_index`)."""
