"""Offline HTML pages: the review page, the explanation page, and the code that all pages share."""
