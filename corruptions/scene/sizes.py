"""How large road users are, in metres, by train id. Their size in a picture then tells their distance."""

import numpy as np

from corruptions.core import classes

# The class means of KITTI's 3D boxes (Geiger et al., CVPR 2012), as Qi et al. (CVPR 2018) list them. A bus
# is taken for a tram. KITTI's cyclist, 1.74 m, includes the bicycle, so the last three are round guesses.
HEIGHT_M = np.zeros(256, np.float32)
HEIGHT_M[[classes.PERSON, classes.CAR, classes.TRUCK]] = 1.76, 1.53, 3.25
HEIGHT_M[[classes.BUS, classes.TRAIN]] = 3.53
HEIGHT_M[[classes.RIDER, classes.MOTORCYCLE, classes.BICYCLE]] = 1.5, 1.2, 1.1

# Its longer side, from the same source. From no angle does it look much wider.
LENGTH_M = np.zeros(256, np.float32)
LENGTH_M[[classes.PERSON, classes.RIDER, classes.CAR, classes.TRUCK]] = 0.84, 0.84, 3.88, 10.1
LENGTH_M[[classes.BUS, classes.TRAIN]] = 16.2
LENGTH_M[[classes.MOTORCYCLE, classes.BICYCLE]] = 1.76
