# Mapillary Vistas (Neuhold et al., ICCV 2017) with the 66 classes of v1. A v2.0 download has them under v1.2.
format_version: 1
images: "{split}/images/{name}.jpg"
labels: ["{split}/v1.2/labels/{name}.png", "{split}/labels/{name}.png"]
splits: [training, validation, testing, train, val, test]
# As RobustNet and HRDA read it, so that scores compare with theirs.
class_of_value:
  2: sidewalk  # Curb.
  3: fence
  6: wall
  13: road
  15: sidewalk
  17: building
  19: person
  20-22: rider
  24: road  # Lane marking.
  27: sky
  29: terrain
  30: vegetation
  41: road  # Manhole.
  45: pole
  47: pole  # Utility pole.
  48: traffic light
  50: traffic sign
  52: bicycle
  54: bus
  55: car
  57: motorcycle
  58: train
  61: truck
void: [0, 1, 4, 5, 7, 8, 9, 10, 11, 12, 14, 16, 18, 23, 25, 26, 28, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 42,
       43, 44, 46, 49, 51, 53, 56, 59, 60, 62, 63, 64, 65]
# An estimate: the frames come from phones, action cameras and rigs, most of them in 4:3.
camera:
  width_px: 3264
  height_px: 2448
  fx_px: 2770
  fy_px: 2770
  u0_px: 1631.5
  v0_px: 1223.5
  horizon_row_px: 1350
  height_m: 1.3
