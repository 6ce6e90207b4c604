"""The scene's own camera, through which whatever an effect adds is recorded.

`sensor` describes it, `estimate` reads it from a picture, and `film` is the picture that an effect works on.
"""
