"""`glossator adapt`: fine-tunes a model on the comments of one project, and evaluates it."""
