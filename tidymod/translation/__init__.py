"""Translates R source to Python source."""
