# One line for the list of recipes and the dataset's card.
description: An unknown object standing on the road or sidewalk.
subsets:
  # BRAVO's unknown-object subset.
  synobjs:
    # The effects. Built-in ones act as in one world, in whichever order they are listed.
    effects: [objects]
    # How many frames 500 scenes give. Other sources give the same share, rounded up.
    frames_per_500_scenes: 656
    # Which metrics apply: semantic, ood or both.
    scoring: both
