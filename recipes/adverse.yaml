# One line for the list of recipes and the dataset's card.
description: Fog, night, snow, drops on the lens and another camera, a subset each. It is no part of BRAVO.
# The recipes that this one starts from; a later one wins.
extends: [fog, night, snow, lensrain, camera]
