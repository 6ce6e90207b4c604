# One line for the list of recipes and the dataset's card.
description: One to three small pieces of lost cargo on the road, from 10 to 80 m away.
subsets:
  # After SegmentMeIfYouCan's obstacle track. It is no part of BRAVO.
  obstacles:
    # The effects. Built-in ones act as in one world, in whichever order they are listed.
    effects: [obstacles]
    # How many frames 500 scenes give. Other sources give the same share, rounded up.
    frames_per_500_scenes: 500
    # Which metrics apply: semantic, ood or both.
    scoring: both
