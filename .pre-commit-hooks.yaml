- id: glossator-check
  name: glossator check
  description: Fail on missing or stale Javadoc.
  entry: glossator check --pre-commit
  language: python
  language_version: python3.14
  types: [java]
  exclude: (^|/)src/[^/]+/resources/
  # pre-commit then splits the files only past its command-line limit, which --pre-commit handles.
  require_serial: true

- id: glossator-fix
  name: glossator check --fix
  description: Repair stale comments, and fail on the findings that are left.
  entry: glossator check --pre-commit --fix
  language: python
  language_version: python3.14
  types: [java]
  exclude: (^|/)src/[^/]+/resources/
  require_serial: true

- id: glossator-annotate
  name: glossator annotate
  description: Write missing comments into the files, for review before the commit.
  entry: glossator annotate --write
  language: python
  language_version: python3.14
  types: [java]
  exclude: (^|/)src/[^/]+/resources/
  # One run loads the model once, and uses every core itself.
  require_serial: true
