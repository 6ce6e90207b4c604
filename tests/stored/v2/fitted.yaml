# Fitted by `corruptions levels`.
# fog: the share of the clean mIoU that is kept, on 2 frames
#   Level  Target   Kept  95% interval    Old severity
#       1   0.900  0.598  0.000 to 4.976   3.22  the nearest found
#       2   0.700  0.449  0.000 to 3.032   3.69  the nearest found
#   Scored on the 99% of the labelled pixels that no level hides.

extends: fog
severity: 2
effects:
  fog:
    levels:
      # The distance at which 5% of a thing's light gets through.
      visibility_m: [1000, 116.6, 88.6]
      # How far the fog has set in. Below 1 it is thinner than its visibility says, and the old sky shows.
      onset_share: [0, 1, 1]
      # How much of the `overcast` grade applies.
      overcast_share: [0, 1, 1]
