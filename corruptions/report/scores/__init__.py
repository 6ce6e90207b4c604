"""Scores as text, as tables to publish, and as one offline HTML page."""
