# One line for the list of recipes and the dataset's card.
description: Lens flare from a bright light.
subsets:
  # BRAVO's lens flare subset.
  synflare:
    # The effects. Built-in ones act as in one world, in whichever order they are listed.
    effects: [flare]
    # How many frames 500 scenes give. Other sources give the same share, rounded up.
    frames_per_500_scenes: 308
    # Which metrics apply: semantic, ood or both.
    scoring: semantic
