"""Inline comments that summarize a loop or a paragraph by what it computes.

The method follows Sridhara, Pollock and Vijay-Shanker (ICSE 2011) and Wang, Pollock and
Vijay-Shanker (ICSME 2015): reduce the statements to their effects and conditions, and name the
high-level action that those effects implement.
"""
