# One line for the list of recipes and the dataset's card.
description: Fog, from 500 m of visibility down to 35 m. It is no part of BRAVO.
subsets:
  # Every scene in fog.
  fog:
    # The effects. Built-in ones act as in one world, in whichever order they are listed.
    effects: [fog]
    # How many frames 500 scenes give. Other sources give the same share, rounded up.
    frames_per_500_scenes: 500
    # Which metrics apply: semantic, ood or both.
    scoring: semantic
