"""Identifier splitting, stemming, English grammar and comment tokenization."""
