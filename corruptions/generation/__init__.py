"""Recipe -> plan -> frames -> manifest."""
