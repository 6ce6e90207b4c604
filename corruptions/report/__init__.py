"""Results for people: tables, plots and offline HTML pages."""
