"""Finds comments that their code contradicts."""
