# Each effect that changes the whole frame, with drops and with an object.
seed: 203
subsets:
  fog_rain: {effects: [fog, rain]}
  fog_objects: {effects: [fog, objects]}
  fog_snow: {effects: [fog, snow]}
  snow_rain: {effects: [snow, rain]}
  night_rain: {effects: [night, rain]}
  night_objects: {effects: [night, objects]}
  lensrain_objects: {effects: [lensrain, objects]}
  camera_rain: {effects: [camera, rain]}
  camera_objects: {effects: [camera, objects]}
