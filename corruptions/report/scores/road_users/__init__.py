"""Road users in a report: the sentences, tables, plot and close-ups."""
