# ACDC (Sakaridis et al., ICCV 2021): labelled photographs with masks of the pixels that cannot be made out.
publisher: ACDC
kind: photograph
scoring: semantic
naming: {image: _rgb_anon.png, labels: _gt_labelTrainIds.png, mask: _gt_invIds.png}
# The end of each file's path in its downloads. BRAVO's copy has the subset's prefix before the split.
download: "{condition}/(?P<inside>(?P<split>train|val|test)/[^/]+/[^/]+)"
other_files: _gt_(labelIds|labelColor|invGray)\.png
subsets:
  ACDCfog: {prefix: bravo_ACDC/fog/, condition: fog, in_bravo: true, official_frames: 500}
  ACDCrain: {prefix: bravo_ACDC/rain/, condition: rain, in_bravo: true, official_frames: 500}
  ACDCnight: {prefix: bravo_ACDC/night/, condition: night, in_bravo: true, official_frames: 500}
  ACDCsnow: {prefix: bravo_ACDC/snow/, condition: snow, in_bravo: true, official_frames: 500}
