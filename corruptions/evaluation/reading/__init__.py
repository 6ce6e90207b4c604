"""From files and batches to checked frames."""
