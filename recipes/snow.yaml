# One line for the list of recipes and the dataset's card.
description: Snow, from a dusting to a white road in heavy snowfall. It is no part of BRAVO.
subsets:
  # Every scene in snow.
  snow:
    # The effects. Built-in ones act as in one world, in whichever order they are listed.
    effects: [snow]
    # How many frames 500 scenes give. Other sources give the same share, rounded up.
    frames_per_500_scenes: 500
    # Which metrics apply: semantic, ood or both.
    scoring: semantic
