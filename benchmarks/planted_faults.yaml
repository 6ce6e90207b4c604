# Every shipped effect that has a mask, on every scene.
extends: [bravo, fog, lensrain, obstacles, night, snow]
seed: 202
subsets:
  synflare: {frames_per_500_scenes: 500}
  outofcontext: {frames_per_500_scenes: 500}
