# One line for the list of recipes and the dataset's card.
description: Raindrops on the glass, on an overcast day with a damp road.
subsets:
  # BRAVO's raindrop subset.
  synrain:
    # The effects. Built-in ones act as in one world, in whichever order they are listed.
    effects: [rain]
    # How many frames 500 scenes give. Other sources give the same share, rounded up.
    frames_per_500_scenes: 500
    # Which metrics apply: semantic, ood or both.
    scoring: semantic
