"""The corruptions: each is the `EFFECT` of a module here, set up by recipes/effects/<module>.yaml."""
