# One line for the list of recipes and the dataset's card.
description: BRAVO's four synthetic subsets, from images and label maps alone.
# The recipes that this one starts from; a later one wins.
extends: [synrain, synflare, synobjs, outofcontext]
