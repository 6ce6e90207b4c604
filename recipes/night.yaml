# One line for the list of recipes and the dataset's card.
description: Night, from dusk through lit streets to an unlit road. It is no part of BRAVO.
subsets:
  # Every scene at night.
  night:
    # The effects. Built-in ones act as in one world, in whichever order they are listed.
    effects: [night]
    # How many frames 500 scenes give. Other sources give the same share, rounded up.
    frames_per_500_scenes: 500
    # Which metrics apply: semantic, ood or both.
    scoring: semantic
