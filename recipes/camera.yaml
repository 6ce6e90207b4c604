# One line for the list of recipes and the dataset's card.
description: The same streets through a cheaper camera. It is no part of BRAVO.
subsets:
  # Every scene through another camera.
  camera:
    # The effects. Built-in ones act as in one world, in whichever order they are listed.
    effects: [camera]
    # How many frames 500 scenes give. Other sources give the same share, rounded up.
    frames_per_500_scenes: 500
    # Which metrics apply: semantic, ood or both.
    scoring: semantic
