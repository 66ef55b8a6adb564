"""The checks of javadoc's doclint that go beyond missing comments and signature tags."""
