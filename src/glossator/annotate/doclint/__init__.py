"""`annotate --doclint`: writes what `javadoc -Xdoclint:all` asks for, and no more."""
