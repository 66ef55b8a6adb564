"""Turns candidate texts into comments: validation, scoring, selection and scheduling."""
