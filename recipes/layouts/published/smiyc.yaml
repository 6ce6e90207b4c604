# SegmentMeIfYouCan (Chan et al., NeurIPS 2021): photographs with maps of 0 (normal), 1 (anomaly) and 255 (void).
publisher: SMIYC
kind: anomaly
scoring: ood
naming: {image: .jpg, labels: _labels_semantic_fake.png, mask: _labels_semantic.png}
subsets:
  # BRAVO's subset of this name is the anomaly track alone.
  SMIYC:
    alias: AnomalyTrack
    prefix: bravo_SMIYC/
    in_bravo: true
    # Smaller predicted components are deleted, and smaller true ones become void.
    size_limits: [500, 100]
    track:
      keys_under: RoadAnomaly21/images
      folders: [dataset_anomalytrack, roadanomaly21]
      labelled_frames: validation\d{4}
      unlabelled_files: \D+\d{4}\.jpg
  ObstacleTrack:
    prefix: bravo_ObstacleTrack/
    size_limits: [50, 10]
    track:
      keys_under: images
      # The last is misspelt in a much shared copy.
      folders: [dataset_obstacletrack, roadobstacle21, roadobsticle21]
      labelled_frames: validation_.*
      unlabelled_files: .+_.+\.webp
      # The benchmark's own loader leaves these out of the validation split.
      left_out: validation_(19|2[1-9])
