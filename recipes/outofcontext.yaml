# One line for the list of recipes and the dataset's card.
description: Road and sidewalk replaced by other ground.
subsets:
  # BRAVO's out-of-context subset.
  outofcontext:
    # The effects. Built-in ones act as in one world, in whichever order they are listed.
    effects: [ground]
    # How many frames 500 scenes give. Other sources give the same share, rounded up.
    frames_per_500_scenes: 329
    # Which metrics apply: semantic, ood or both.
    scoring: semantic
