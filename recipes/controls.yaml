# One line for the list of recipes and the dataset's card.
description: Cars and people pasted from other scenes, to measure what the paste alone does to a model.
subsets:
  # Known-class objects, put in by the same steps as those of synobjs. They have true labels and are valid.
  controls:
    # The effects. Built-in ones act as in one world, in whichever order they are listed.
    effects: [controls]
    # How many frames 500 scenes give. Other sources give the same share, rounded up.
    frames_per_500_scenes: 500
    # Which metrics apply: semantic, ood or both.
    scoring: semantic
