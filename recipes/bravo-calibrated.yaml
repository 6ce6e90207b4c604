# One line for the list of recipes and the dataset's card.
description: The four subsets, with each scene's own camera, depth and instances.
# The recipe that this one starts from.
extends: bravo
# Every scene must have these files.
extra_inputs: [camera, disparity, instances]
