"""The corruptions, by stage.

A built-in one is the `EFFECT` of a module in its stage's folder, set up by recipes/effects/<module>.yaml.
`base` has the contract, and `registry` finds built-in effects and other people's by name.
"""
